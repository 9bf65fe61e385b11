/* The members of a gallery: their rows, their ids, and the indices that results name them by.
 *
 * A row moves when another is removed, but a member keeps their seat. An index is the seat and its
 * generation, so one that was found before a removal can never name whoever sits there next. */
#ifndef SPKV_SPEAKER_ROSTER_H
#define SPKV_SPEAKER_ROSTER_H

#include "speaker/rows.h"

#define NO_ROW SIZE_MAX

typedef struct {
    member_rows rows;
    growing_array seats, ids;
    uint32_t *buckets; /* each is a seat's number plus 1, or 0, as is free_seat */
    size_t bucket_count, dead_id_bytes;
    uint32_t free_seat, generation;
} roster;

typedef struct {
    uint64_t key; /* what it is found by, which need not be unique */
    const char *id;
    size_t id_length;
    const void *entry;
    const spkv_voiceprint *voiceprint; /* can be NULL with embeddings */
} newcomer;

/* After SPKV_OK, that many can be added. */
spkv_status spkv_roster_reserve(roster *members, size_t count, size_t id_bytes, spkv_error *error);
void spkv_roster_add(roster *members, const newcomer *added);
void spkv_roster_remove(roster *members, size_t row);
/* A row with that key and, unless it is NULL, that id, other than `but`; or NO_ROW. */
size_t spkv_roster_find(const roster *members, uint64_t key, const char *id, size_t but);
/* `entry` has room for MAX_ENTRY bytes. */
newcomer spkv_roster_get(const roster *members, size_t row, void *entry);
uint64_t spkv_roster_index(const roster *members, size_t row);
/* NULL if no member has that index any more. */
const char *spkv_roster_id(const roster *members, uint64_t index);
void spkv_roster_free(roster *members);

#endif
