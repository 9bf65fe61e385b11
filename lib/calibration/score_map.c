#include "calibration/score_map.h"

#include <math.h>
#include <string.h>

/* Each measure runs from 0, for plenty of clean and varied speech, to about 1. */
static double shortness(float seconds) { return 0.6 / sqrt(CLAMP(seconds, 0.25, 12.0)) - 0.17; }
static double noisiness(float snr_db) { return CLAMP((32 - snr_db) / 28, 0.0F, 1.15F); }

/* A phrase that is said many times counts as the little free speech that has as many sounds. */
static double sameness(const enrolled_quality *enrolled) {
    float relative = enrolled->variety / 60;
    float varied_seconds = MIN(enrolled->speech.seconds, 3 * relative * relative * relative);
    return CLAMP((9 - varied_seconds) / 5, 0.0F, 1.0F);
}

static float steeper_fall(const trial *attempt) {
    return MAX(attempt->test.fall_db, attempt->enrolled.speech.fall_db);
}

float spkv_usual_oddness(const score_map *map, const trial *attempt) {
    float narrow = (attempt->test.narrowband + attempt->enrolled.speech.narrowband) / 2;
    return (1 - narrow) * map->usual_oddness[0] + narrow * map->usual_oddness[1];
}

double spkv_hazard(const trial *attempt, int hazard) {
    const speech_quality *test = &attempt->test;
    double same = sameness(&attempt->enrolled);
    if (hazard == HAZARD_PHRASE) return same;
    if (hazard == HAZARD_BRIEF) return (1 - same) * CLAMP(2.5F - test->seconds, 0.0F, 1.0F);
    if (hazard == HAZARD_ROOM)
        return (1 - same) * CLAMP((8 - steeper_fall(attempt)) / 1.5F, 0.0F, 1.0F);
    return fabsf(test->narrowband - attempt->enrolled.speech.narrowband);
}

static void find_terms(const trial *attempt, double terms[QUALITY_TERMS]) {
    const speech_quality *test = &attempt->test, *enrolled = &attempt->enrolled.speech;
    double brief = shortness(test->seconds), thin = shortness(enrolled->seconds);
    double noise = noisiness(test->snr_db), enrolled_noise = noisiness(enrolled->snr_db);
    double same = sameness(&attempt->enrolled);
    double both_narrow = test->narrowband * enrolled->narrowband;
    double test_narrow = test->narrowband - both_narrow;
    double enrolled_narrow = enrolled->narrowband - both_narrow;
    /* Two recordings that are both unlike anyone in the cohort often share a channel. */
    double strange =
        attempt->cohort_cosine ? CLAMP((0.35 - attempt->cohort_cosine) * 10, -1.0, 1.5) : 0;
    double echoes = CLAMP((8.5 - steeper_fall(attempt)) / 3, 0.0, 1.3);
    const double values[QUALITY_TERMS] = {1,
                                          brief,
                                          thin,
                                          same,
                                          same * brief,
                                          noise,
                                          noise * noise,
                                          noise * same,
                                          enrolled_noise,
                                          enrolled_noise * noise,
                                          enrolled_noise * noise * same,
                                          test_narrow,
                                          enrolled_narrow,
                                          (test_narrow + enrolled_narrow) * same,
                                          both_narrow,
                                          both_narrow * same,
                                          strange,
                                          strange * same,
                                          echoes,
                                          echoes * enrolled_noise};
    memcpy(terms, values, sizeof values);
}

static double weigh(const float *weights, const double *terms) {
    double sum = 0;
    for (int i = 0; i < QUALITY_TERMS; i++) sum += weights[i] * terms[i];
    return sum;
}

double spkv_map_margin(const score_map *map, const trial *attempt, double terms[QUALITY_TERMS]) {
    find_terms(attempt, terms);
    return (attempt->score - weigh(map->origin, terms)) * exp(-weigh(map->unit, terms));
}

double spkv_map_cautious_margin(const score_map *map, const trial *attempt) {
    trial discounted = *attempt;
    discounted.score -=
        map->oddness_cost * MAX(shared_oddness(attempt) - spkv_usual_oddness(map, attempt), 0.0F);
    double terms[QUALITY_TERMS], margin = spkv_map_margin(map, &discounted, terms);
    for (int hazard = 0; hazard < HAZARDS; hazard++)
        margin -= map->cautions[hazard] * spkv_hazard(attempt, hazard);
    return margin;
}

double spkv_map_llr(const score_map *map, const trial *attempt) {
    double terms[QUALITY_TERMS], margin = spkv_map_margin(map, attempt, terms);
    double slope = fmax(weigh(map->llr_slope, terms), 0.1);
    return weigh(map->llr_offset, terms) + slope * margin;
}

double spkv_rate_at(uint32_t step) { return pow(10, -(step + 1.0) / RATE_STEPS_PER_DECADE); }

double spkv_map_strictest_rate(const score_map *map) {
    return spkv_rate_at(map->threshold_count - 1);
}

double spkv_map_threshold(const score_map *map, double rate) {
    double position = fmax(-log10(rate) * RATE_STEPS_PER_DECADE - 1, 0);
    double last = map->threshold_count - 1;
    if (!(position <= last + 1e-9)) return INFINITY;
    int below = (int)fmin(position, last - 1);
    return map->thresholds[below] +
           (position - below) * (map->thresholds[below + 1] - map->thresholds[below]);
}

bool spkv_map_accepts(const score_map *map, const trial *attempt, double rate) {
    /* Less speech or less bandwidth lowers the average impostor's score, but must not lower the
     * bar. */
    trial fuller = *attempt;
    fuller.test.seconds = MAX(attempt->test.seconds, 2.0F);
    fuller.test.narrowband = MIN(attempt->test.narrowband, attempt->enrolled.speech.narrowband);
    double margin = spkv_map_cautious_margin(map, attempt), bar = spkv_map_threshold(map, rate);
    return isfinite(margin) && margin > bar && spkv_map_cautious_margin(map, &fuller) > bar;
}
