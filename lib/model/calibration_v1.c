#include "model/calibration_v1.h"

#include <math.h>

/* Where each array starts. docs/formats.md gives the layout. */
enum { V1_TERMS = 20, ORIGIN = 0, UNIT = 20, OFFSET = 40, SLOPE = 60, CAUTIONS = 83, MARGINS = 87 };
enum { ONE_PERCENT = 2 * RATE_STEPS_PER_DECADE - 1 };

/* Ordinary values of what version 1 did not measure, for embeddings. */
#define USUAL_DEVIATION 0.07
#define USUAL_NEARNESS 0.4F

/* Clean, wideband, dry audio, with a varied enrolment unless it is a phrase. */
typedef struct {
    float test_seconds, snr_db, enrolled_seconds;
    bool phrase;
} conditions;

static double weigh(const float *weights, conditions at) {
    double brief = 0.6 / sqrt((double)at.test_seconds) - 0.17, noise = (32 - at.snr_db) / 28.0;
    double thin = 0.6 / sqrt((double)at.enrolled_seconds) - 0.17, same = at.phrase;
    const double terms[V1_TERMS] = {1,     brief,         thin,        same, same * brief,
                                    noise, noise * noise, noise * same};
    double sum = 0;
    for (int i = 0; i < V1_TERMS; i++) sum += weights[i] * terms[i];
    return sum;
}

/* The score, cohort-normalised if there is a cohort, that version 1 accepted from. */
static double old_threshold(const float *values, uint32_t step, conditions at) {
    double margin = values[MARGINS + step] + (at.phrase ? values[CAUTIONS] : 0);
    return weigh(values + ORIGIN, at) + margin * exp(weigh(values + UNIT, at));
}

/* Sets a term's weight so that the level follows the old threshold from `usual` to `other`, if that
 * is upward. `unit` is a raw score's change for each of a normalised one. */
static void follow(const float *values, uint32_t step, double unit, conditions usual,
                   conditions other, int term, score_map *map) {
    float terms[2][TERMS];
    for (int i = 0; i < 2; i++) {
        conditions at = i ? other : usual;
        trial attempt = {.test = {at.test_seconds, at.snr_db}, .enrolled = {at.enrolled_seconds}};
        spkv_map_terms(map, &attempt, terms[i]);
    }
    double rise = old_threshold(values, step, other) - old_threshold(values, step, usual);
    map->level[term] = (float)(unit * fmax(rise, 0) / (terms[1][term] - terms[0][term]));
    map->level[TERM_ONE] -= map->level[term] * terms[0][term];
}

void spkv_map_from_v1(const float values[V1_MAP_FLOATS], uint32_t threshold_count, bool has_cohort,
                      score_map *map) {
    const conditions usual = {3, 32, 12, false};
    uint32_t step = MIN((uint32_t)ONE_PERCENT, threshold_count - 1);
    double bar = old_threshold(values, step, usual), unit = has_cohort ? USUAL_DEVIATION : 1;
    double slope = fmax(weigh(values + SLOPE, usual), 0.1), offset = weigh(values + OFFSET, usual);
    *map = (score_map){.offset = (float)(offset + slope * values[MARGINS + step]),
                       .log_slope = {(float)(log(slope / unit) - weigh(values + UNIT, usual))},
                       .usual_nearness = USUAL_NEARNESS,
                       .most_nearness = 1e30F,
                       .least_typicality = -1e30F,
                       .least_voicing = -1,
                       .threshold_step = (float)M_LN10 / RATE_STEPS_PER_DECADE,
                       .threshold_count = threshold_count,
                       .offered_steps = threshold_count};
    /* AS-norm passes `bar` where the cosine is so many deviations above the cohort's mean. */
    map->level[has_cohort ? TERM_DEVIATION : TERM_ONE] = (float)bar;
    if (has_cohort) {
        map->level[TERM_TYPICALITY] = 1;
        map->level[TERM_NEARNESS_EXCESS] = 1.5F;
    }
    follow(values, step, unit, usual, (conditions){1, 32, 12, false}, TERM_BRIEF_TEST, map);
    follow(values, step, unit, usual, (conditions){3, 8, 12, false}, TERM_NOISY_TEST, map);
    follow(values, step, unit, usual, (conditions){3, 32, 2, true}, TERM_BRIEF_ENROLMENT, map);
    for (uint32_t i = 0; i < threshold_count; i++)
        map->thresholds[i] = (float)(offset + slope * values[MARGINS + i]);
    /* A margin of 0 is what a tenth of impostors reached. */
    map->reject_below = (float)fmin(offset + slope * values[MARGINS + step] / 2, 0);
    map->other_voice_below = -8.5F;
    map->usual_peer_level = (float)offset;
}
