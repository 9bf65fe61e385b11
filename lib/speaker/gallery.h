/* Many voiceprints, laid out for search. */
#ifndef SPKV_SPEAKER_GALLERY_H
#define SPKV_SPEAKER_GALLERY_H

#include "speaker/engine.h"

typedef struct {
    size_t id; /* offset in `ids` */
    enrolled_quality quality;
} member;

struct spkv_gallery {
    engine core;
    size_t count;
    growing_array members, ids;
    /* With embeddings, all that a search reads; otherwise the voiceprints themselves. */
    vector_store vectors;
    growing_array norms, voiceprints;
};

static inline const member *member_at(const spkv_gallery *gallery, size_t index) {
    return (const member *)gallery->members.data + index;
}

static inline spkv_voiceprint *voiceprint_at(const spkv_gallery *gallery, size_t index) {
    return ((spkv_voiceprint **)gallery->voiceprints.data)[index];
}

/* Takes back the members after the first `count`. */
void spkv_gallery_truncate(spkv_gallery *gallery, size_t count);

#endif
