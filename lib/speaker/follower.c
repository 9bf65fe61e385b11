#include "speaker/follower.h"

#include <math.h>

enum { OVERLAP = GLIMPSE_ROWS / GLIMPSE_STEP, REMEMBERED_GLIMPSES = 40 };

/* How far below the least oneness a change lies. A call has many chances of a false one, and those
 * are brief and more common on a telephone, while a real one lasts. */
#define CHANGE_MARGIN (-0.8F)
#define BREVITY_MARGIN 9.0F /* for a side of one second */
#define NARROWBAND_MARGIN 0.8F
#define DOUBT_MARGIN 1.0F
#define LEAST_SECONDS_BEFORE 1.5F
#define LEAST_SECONDS_AFTER 0.7F
#define LEAST_GLIMPSE_SECONDS 0.3F
#define USUAL_GLIMPSE_SECONDS 1.2F
#define SNR_DECAY_DB 1.0F
#define NARROWBAND_STEP 0.3F

/* A glimpse may be of an ignored voice from this sameness, which rises with that voice's usual one
 * as the least oneness does. It counts towards that voice if the voiceprint alone favours it. */
#define SUSPECT_FROM (-1.5F)
/* A suspect is kept if it suits the followed voice this much better. */
#define KEPT_MARGIN 2.0F

void spkv_follower_reset(follower *own, const engine *core) {
    memset(own, 0, sizeof *own);
    if (core->ignored) memcpy(own->ignored, core->ignored->voices, sizeof own->ignored);
}

/* The speech at the two ends of a run is in fewer glimpses than the rest. */
static centre with_ends(centre run) {
    run.seconds += MIN(run.seconds, USUAL_GLIMPSE_SECONDS / OVERLAP) * (OVERLAP - 1);
    return run;
}

static centre add_run(centre run, const follower *own, int first, int end, const engine *core) {
    for (int i = first; i < end; i++) spkv_centre_add(core, &run, &own->latest[i].voice, 1);
    return run;
}

static float oneness_of(const yardstick *scale, centre a, centre b) {
    return spkv_oneness(scale, spkv_centre_cosine(scale->core, &a, &b), with_ends(a).seconds,
                        with_ends(b).seconds);
}

static void drop_first(follower *own, int count) {
    own->count -= count;
    memmove(own->latest, own->latest + count, sizeof *own->latest * (size_t)own->count);
}

/* Tries each glimpse as the one that a change fell in, which belongs to neither side. */
static int likeliest_change(const follower *own, const yardstick *scale, float *oneness) {
    centre before = own->earlier, after = add_run((centre){0}, own, 1, own->count, scale->core);
    int best = 0;
    *oneness = INFINITY;
    for (int i = 0; i + 1 < own->count; i++) {
        float seconds = with_ends(before).seconds, later = with_ends(after).seconds;
        if (seconds >= LEAST_SECONDS_BEFORE && later >= LEAST_SECONDS_AFTER) {
            float next = oneness_of(scale, before, after) + BREVITY_MARGIN / MIN(seconds, later);
            if (next < *oneness) best = i;
            *oneness = MIN(*oneness, next);
        }
        spkv_centre_add(scale->core, &before, &own->latest[i].voice, 1);
        spkv_centre_add(scale->core, &after, &own->latest[i + 1].voice, -1);
    }
    return best;
}

static bool find_change(follower *own, const yardstick *scale) {
    float oneness, least = spkv_least_oneness(own->usual_oneness) - CHANGE_MARGIN -
                           NARROWBAND_MARGIN * own->narrowband;
    int at = likeliest_change(own, scale, &oneness);
    own->in_doubt = oneness >= least && oneness < least + DOUBT_MARGIN;
    if (oneness >= least) return false;
    own->changes++;
    own->change_frame = own->latest[at].frame;
    own->earlier = (centre){0};
    drop_first(own, at + 1);
    return true;
}

static void add_to_mean(float *mean, int *count, float value) {
    *count = MIN(*count + 1, REMEMBERED_GLIMPSES);
    *mean += (value - *mean) / (float)*count;
}

/* True if the glimpse is of an ignored voice. Otherwise it may still have a little of one, which
 * would make any two callers alike, and so that is taken out. */
static bool set_aside(follower *own, const yardstick *scale, centre *now, centre followed) {
    const engine *core = scale->core;
    int which = 0, dimension = (int)core->plan.embedding;
    centre heard = with_ends(*now);
    float sameness = spkv_ignored_sameness(scale, own->ignored, &heard, &which);
    centre *likest = &own->ignored[which];
    if (sameness > SUSPECT_FROM + spkv_least_oneness(own->usual_ignored) &&
        (followed.seconds < LEAST_SECONDS_BEFORE ||
         spkv_sameness(scale, &heard, likest) + KEPT_MARGIN >
             spkv_sameness(scale, &heard, &followed))) {
        if (spkv_ignored_sameness(scale, core->ignored->voices, &heard, NULL) > 0) {
            spkv_centre_add(core, likest, now, 1);
            add_to_mean(&own->usual_ignored, &own->ignored_glimpses, sameness);
        }
        return true;
    }
    float share =
        spkv_dot(likest->sum, now->sum, dimension) / spkv_dot(likest->sum, likest->sum, dimension);
    for (int i = 0; i < dimension; i++) now->sum[i] -= share * likest->sum[i];
    return false;
}

static void add_glimpse(follower *own, const yardstick *scale, const glimpse *now) {
    if (own->count >= OVERLAP) {
        float next = oneness_of(scale, now->voice, own->latest[own->count - OVERLAP].voice);
        add_to_mean(&own->usual_oneness, &own->neighbours, next);
    }
    if (own->count == LATEST_GLIMPSES) {
        spkv_centre_add(scale->core, &own->earlier, &own->latest[0].voice, 1);
        drop_first(own, 1);
    }
    own->latest[own->count++] = *now;
}

bool spkv_follower_hear(follower *own, const engine *core, const frame_rows *rows, void *state,
                        void *payload) {
    quality_sums sums = {0};
    spkv_quality_add(&sums, rows, &core->model->features);
    speech_quality quality = spkv_quality(&sums);
    glimpse now = {.voice.seconds = quality.seconds / OVERLAP,
                   .frame = rows->frames[rows->count / 2]};
    if (quality.seconds < LEAST_GLIMPSE_SECONDS ||
        !spkv_engine_embed_rows(core, rows, state, payload, now.voice.sum))
        return false;
    for (uint32_t i = 0; i < core->plan.embedding; i++) now.voice.sum[i] *= now.voice.seconds;
    own->narrowband += NARROWBAND_STEP * (quality.narrowband - own->narrowband);
    own->snr_db = MAX(quality.snr_db, own->snr_db - SNR_DECAY_DB);
    centre followed = with_ends(add_run(own->earlier, own, 0, own->count, core));
    yardstick scale = spkv_yardstick(core, own->count ? &followed : &now.voice, own->snr_db);
    own->hears_ignored = core->ignored && set_aside(own, &scale, &now.voice, followed);
    if (own->hears_ignored) return false;
    add_glimpse(own, &scale, &now);
    return find_change(own, &scale);
}
