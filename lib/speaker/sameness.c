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
/* A voiceprint counts for this many seconds beside what is heard of its voice in a recording. */
#define IGNORED_WEIGHT 3.0F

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
    return (yardstick){core, snr_db, side.deviation, side.typicality};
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

spkv_status spkv_ignored_add(const engine *core, const voiceprint_fields *fields,
                             spkv_error *error) {
    ignored_voices *all = core->ignored;
    centre *voice = &all->voices[all->count];
    float *foil = all->foils[all->count];
    const speech_quality *speech = &fields->speech;
    TRY(spkv_engine_embed(core, fields->payload, voice->sum, error));
    voice->seconds = speech->seconds;
    float usual = core->calibration->map.usual_nearness, nearness = 0;
    for (uint32_t i = 0; i < core->plan.embedding; i++) {
        foil[i] = fields->has_foil ? fields->foil.scale * (float)fields->foil.levels[i]
                                   : usual * voice->sum[i];
        nearness += foil[i] * voice->sum[i];
        voice->sum[i] *= MIN(speech->seconds, IGNORED_WEIGHT);
    }
    yardstick own = spkv_yardstick(core, voice, speech->snr_db);
    all->trials[all->count++] =
        (trial){.nearness = nearness,
                .take_seconds = speech->seconds / (float)fields->takes,
                .enrolled = {speech->seconds, own.snr_db, 0, own.typicality, own.deviation}};
    return SPKV_OK;
}

float spkv_ignored_sameness(const yardstick *scale, const centre *ignored, const centre *voice,
                            int *which) {
    const engine *core = scale->core;
    float best = -INFINITY, length = spkv_length(voice->sum, core->plan.embedding) + 1e-9F;
    for (int k = 0; k < core->ignored->count; k++) {
        trial attempt = core->ignored->trials[k];
        attempt.score = spkv_centre_cosine(core, voice, &ignored[k]);
        attempt.foil_score =
            spkv_dot(core->ignored->foils[k], voice->sum, (int)core->plan.embedding) / length;
        attempt.test =
            (trial_side){voice->seconds, scale->snr_db, 0, scale->typicality, scale->deviation};
        float next = (float)spkv_map_llr(&core->calibration->map, &attempt);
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
