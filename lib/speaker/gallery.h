/* Many voiceprints, which can change while other threads search them. */
#ifndef SPKV_SPEAKER_GALLERY_H
#define SPKV_SPEAKER_GALLERY_H

#include "platform/threads.h"
#include "speaker/roster.h"

/* How far a gallery has followed a store. Its members' keys are then slots, and not hashes. */
typedef struct {
    uint32_t share, shares; /* `shares` is 0 if it follows none */
    int64_t revision, stamp;
} following;

struct spkv_gallery {
    engine core;
    /* Held throughout a change, most of which is done aside, while searches go on. */
    mutex changing;
    following followed;
    shared_lock lock; /* of the members */
    roster members;
};

/* The roster that a change is prepared in. Its indices are none that the gallery has given out. */
roster spkv_gallery_aside(const spkv_gallery *gallery);
/* SPKV_ERROR_STATE for one that follows a store. */
spkv_status spkv_gallery_check_unbound(const spkv_gallery *gallery, spkv_error *error);
/* Exchanges the members for these. */
void spkv_gallery_swap(spkv_gallery *gallery, roster *aside);
/* Adds them all. `aside` is left fit only to be freed. */
spkv_status spkv_gallery_take(spkv_gallery *gallery, roster *aside, spkv_error *error);
/* For each of the keys, the member that is `aside`, or nobody, replaces any in the gallery. */
spkv_status spkv_gallery_merge(spkv_gallery *gallery, const roster *aside, const int64_t *keys,
                               size_t count, uint64_t *removed, spkv_error *error);

#endif
