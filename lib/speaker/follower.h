/* Noticing that someone else has begun to speak. */
#ifndef SPKV_SPEAKER_FOLLOWER_H
#define SPKV_SPEAKER_FOLLOWER_H

#include "speaker/sameness.h"

/* A glimpse is the voice in the last GLIMPSE_ROWS. One is taken every GLIMPSE_STEP, and so counts
 * for a third of its speech. */
enum { GLIMPSE_ROWS = 150, GLIMPSE_STEP = 50, LATEST_GLIMPSES = 14 };

typedef struct {
    centre voice;
    uint64_t frame; /* in its middle */
} glimpse;

typedef struct {
    /* Since the last change. */
    centre earlier;
    glimpse latest[LATEST_GLIMPSES];
    int count;

    centre ignored[MOST_IGNORED]; /* as they sound in this call */
    float snr_db;                 /* the best of late, since few glimpses have a pause to show it */
    float narrowband;             /* the share of the latest glimpses that were */
    float usual_oneness;          /* of neighbours that do not overlap */
    float usual_ignored;          /* the sameness of the ignored voices' own glimpses */
    int neighbours, ignored_glimpses, rows_since_glimpse;
    bool in_doubt, hears_ignored;
    uint32_t changes;
    uint64_t change_frame;
} follower;

void spkv_follower_reset(follower *own, const engine *core);
/* Takes a glimpse of those rows. True if the voice has changed, at `change_frame`. `state` and
 * `payload` are working memory. */
bool spkv_follower_hear(follower *own, const engine *core, const frame_rows *rows, void *state,
                        void *payload);

#endif
