#include "calibration/score_map.h"

#include <math.h>

static float brevity(float seconds, float plenty) {
    return 1 / sqrtf(CLAMP(seconds, 0.25F, plenty));
}

static float noisiness(float snr_db) { return CLAMP(1 - snr_db / 30, 0.0F, 1.0F); }

void spkv_map_terms(const score_map *map, const trial *attempt, float terms[TERMS]) {
    const trial_side *test = &attempt->test, *enrolled = &attempt->enrolled;
    float typicality = (test->typicality + enrolled->typicality) / 2;
    terms[TERM_ONE] = 1;
    terms[TERM_BRIEF_TEST] = brevity(test->seconds, 12);
    terms[TERM_NOISY_TEST] = noisiness(test->snr_db);
    terms[TERM_BRIEF_ENROLMENT] = brevity(enrolled->seconds, 20);
    terms[TERM_NOISY_ENROLMENT] = noisiness(enrolled->snr_db);
    terms[TERM_BRIEF_TAKES] = brevity(attempt->take_seconds, 6);
    terms[TERM_NEARNESS] = attempt->nearness;
    terms[TERM_TYPICALITY] = typicality;
    terms[TERM_DEVIATION] = (test->deviation + enrolled->deviation) / 2;
    terms[TERM_FOIL_SCORE] = attempt->foil_score;
    terms[TERM_NEARNESS_EXCESS] = MAX(attempt->nearness - map->usual_nearness, 0.0F);
    terms[TERM_TYPICALITY_SHORTFALL] = MAX(map->usual_typicality - typicality, 0.0F);
}

double spkv_map_llr(const score_map *map, const trial *attempt) {
    float terms[TERMS];
    double level = 0, log_slope = 0;
    spkv_map_terms(map, attempt, terms);
    for (int i = 0; i < TERMS; i++) level += (double)map->level[i] * terms[i];
    for (int i = 0; i < SLOPE_TERMS; i++) log_slope += (double)map->log_slope[i] * terms[i];
    return map->offset + exp(log_slope) * (attempt->score - level);
}

bool spkv_map_knows_side(const score_map *map, const trial_side *side) {
    return side->typicality >= map->least_typicality && side->voicing >= map->least_voicing;
}

bool spkv_map_knows_takes(const score_map *map, const trial *attempt) {
    return attempt->take_seconds >= map->least_take_seconds;
}

bool spkv_map_knows_enrolment(const score_map *map, const trial *attempt) {
    return attempt->nearness <= map->most_nearness && spkv_map_knows_side(map, &attempt->enrolled);
}

double spkv_rate_at(uint32_t step) { return pow(10, -(step + 1.0) / RATE_STEPS_PER_DECADE); }

double spkv_map_strictest_rate(const score_map *map) {
    return spkv_rate_at(map->offered_steps - 1);
}

double spkv_map_threshold(const score_map *map, double rate) {
    double position = fmax(-log10(rate) * RATE_STEPS_PER_DECADE - 1, 0);
    uint32_t last = map->threshold_count - 1;
    if (position >= last) return map->thresholds[last] + (position - last) * map->threshold_step;
    const float *below = map->thresholds + (int)position;
    return below[0] + (position - floor(position)) * (below[1] - below[0]);
}
