#include "speaker/sameness.h"

#include <math.h>

#include "speaker/claim.h"

/* One voice's stretches differ more if they are short, or if noise comes and goes. */
#define LONG_SAMENESS 0.2F
#define BREVITY_ALLOWANCE 4.6F /* at a second */
#define NOISE_ALLOWANCE 2.0F   /* at 0 dB */
#define CLEAN_DB 30.0F
/* A better network, or one that hears a whole segment at once, puts everyone's stretches higher. */
#define PLAIN_ONENESS 2.0F
#define SHARE_OF_USUAL 0.5F

void spkv_centre_add(const engine *core, centre *to, const centre *added, float weight) {
    for (uint32_t i = 0; i < core->plan.embedding; i++) to->sum[i] += weight * added->sum[i];
    to->seconds += weight * added->seconds;
}

float spkv_centre_cosine(const engine *core, const centre *a, const centre *b) {
    int count = (int)core->plan.embedding;
    float squares = spkv_dot(a->sum, a->sum, count) * spkv_dot(b->sum, b->sum, count);
    return spkv_dot(a->sum, b->sum, count) / sqrtf(squares + 1e-12F);
}

yardstick spkv_yardstick(const engine *core, const centre *voice, float snr_db) {
    probe query;
    trial_side side = {0};
    centre unit = {0};
    spkv_centre_add(core, &unit, voice, 1);
    if (spkv_normalise(unit.sum, (int)core->plan.embedding)) {
        spkv_probe_set(&query, unit.sum, (int)core->plan.embedding);
        spkv_place_in_cohort(spkv_engine_cohort(core), core->context.kernels, &query, &side);
    }
    return (yardstick){core, snr_db, side.deviation};
}

static float ratio(const yardstick *scale, float cosine, float seconds, float other_seconds) {
    const score_map *map = &scale->core->calibration->map;
    trial usual = {.score = cosine,
                   .foil_score = cosine * map->usual_nearness,
                   .nearness = map->usual_nearness,
                   .take_seconds = MAX(seconds, other_seconds),
                   .test = {.seconds = MIN(seconds, other_seconds),
                            .snr_db = scale->snr_db,
                            .typicality = map->usual_typicality,
                            .deviation = scale->deviation}};
    usual.enrolled = usual.test;
    usual.enrolled.seconds = usual.take_seconds;
    return (float)spkv_map_llr(map, &usual);
}

float spkv_sameness(const yardstick *scale, const centre *a, const centre *b) {
    return ratio(scale, spkv_centre_cosine(scale->core, a, b), a->seconds, b->seconds);
}

float spkv_ignored_sameness(const yardstick *scale, const centre *ignored, const centre *voice,
                            int *which) {
    float best = -INFINITY;
    for (int k = 0; scale->core->ignored && k < scale->core->ignored->count; k++) {
        float next = spkv_sameness(scale, voice, &ignored[k]);
        if (which && next > best) *which = k;
        best = MAX(best, next);
    }
    return best;
}

float spkv_oneness(const yardstick *scale, float cosine, float seconds, float other_seconds) {
    return ratio(scale, cosine, seconds, other_seconds) - LONG_SAMENESS +
           BREVITY_ALLOWANCE / MIN(seconds, other_seconds) +
           NOISE_ALLOWANCE * MAX(1 - scale->snr_db / CLEAN_DB, 0.0F);
}

float spkv_least_oneness(float usual_oneness) {
    return SHARE_OF_USUAL * MAX(usual_oneness - PLAIN_ONENESS, 0.0F);
}
