/* A session's speech in parts of a second or two, cut where the voice is likeliest to change. */
#ifndef SPKV_SPEAKER_PARTS_H
#define SPKV_SPEAKER_PARTS_H

#include "speaker/sameness.h"

/* The latest parts stay as they were cut. Older ones merge with their likest, so that audio of any
 * length fits. Those that a result makes of the rows not yet fed, or of a window, come last. */
enum { UNMERGED_PARTS = 8, FED_PARTS = 20, MOST_PARTS = 26 };

typedef struct {
    uint64_t first_row, end_row; /* 0 once it has been merged */
    quality_sums sums;
    void *payload;
    centre voice; /* a part in memory ends after the embedding's values */
} part;

typedef uint32_t part_set; /* a bit for each */

typedef struct {
    int fed, count;
    bool has_failed;
    part *parts[MOST_PARTS];
    float products[MOST_PARTS][MOST_PARTS]; /* of their centres */
    void *places, *state; /* the parts, each before its payload; and working memory */
} part_list;

/* NULL if memory is short. */
part_list *spkv_parts_create(const engine *core);
void spkv_parts_reset(part_list *list);
void spkv_parts_free(part_list *list);
/* Feeds at most MAX_FEED_ROWS to `state`, and adds up to two parts. They start at `first_row`. */
void spkv_parts_feed(part_list *list, const engine *core, void *state, const frame_rows *rows,
                     uint64_t first_row);
/* Counts all the parts as fed. */
void spkv_parts_keep(part_list *list, const engine *core);
quality_sums spkv_parts_quality(const part_list *list, part_set chosen);
spkv_status spkv_parts_payload(const part_list *list, const engine *core, part_set chosen,
                               void *payload, spkv_error *error);

static inline bool has_part(part_set set, int index) { return set >> index & 1; }

#endif
