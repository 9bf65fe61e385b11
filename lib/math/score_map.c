#include "math/score_map.h"

#include <math.h>
#include <string.h>

/* Each measure runs from 0, for plenty of clean and varied speech, to about 1. */
static double shortness(float seconds) { return 0.6 / sqrt(CLAMP(seconds, 0.25F, 12.0F)) - 0.17; }
static double noisiness(float snr_db) { return CLAMP((32 - snr_db) / 28, 0.0F, 1.15F); }

/* A phrase that is said many times counts as the little free speech that has as many sounds. */
static float varied_seconds(const enrolled_quality *enrolled) {
    float relative = enrolled->variety / 60;
    return MIN(enrolled->speech.seconds, 3 * relative * relative * relative);
}

void spkv_quality_terms(const trial *attempt, double terms[QUALITY_TERMS]) {
    const speech_quality *test = &attempt->test, *enrolled = &attempt->enrolled.speech;
    double brief = shortness(test->seconds), thin = shortness(enrolled->seconds);
    double noise = noisiness(test->snr_db), enrolled_noise = noisiness(enrolled->snr_db);
    double same = shortness(varied_seconds(&attempt->enrolled));
    double both_narrow = test->narrowband * enrolled->narrowband;
    const double values[QUALITY_TERMS] = {1,
                                          brief,
                                          thin,
                                          same,
                                          same * brief,
                                          thin * brief,
                                          noise,
                                          noise * noise,
                                          noise * thin,
                                          enrolled_noise,
                                          enrolled_noise * noise,
                                          test->narrowband - both_narrow,
                                          enrolled->narrowband - both_narrow,
                                          both_narrow};
    memcpy(terms, values, sizeof values);
}

static double weigh(const float *weights, const double *terms) {
    double sum = 0;
    for (int i = 0; i < QUALITY_TERMS; i++) sum += weights[i] * terms[i];
    return sum;
}

double spkv_map_margin(const score_map *map, const trial *attempt) {
    double terms[QUALITY_TERMS];
    spkv_quality_terms(attempt, terms);
    return (attempt->score - weigh(map->origin, terms)) * exp(-weigh(map->unit, terms));
}

double spkv_map_llr(const score_map *map, const trial *attempt) {
    double terms[QUALITY_TERMS];
    spkv_quality_terms(attempt, terms);
    double slope = fmax(weigh(map->llr_slope, terms), 0.1);
    return weigh(map->llr_offset, terms) + slope * spkv_map_margin(map, attempt);
}

double spkv_map_strictest_rate(const score_map *map) {
    return pow(10, -(double)map->threshold_count / RATE_STEPS_PER_DECADE);
}

double spkv_map_threshold(const score_map *map, double rate) {
    double position = fmax(-log10(rate) * RATE_STEPS_PER_DECADE - 1, 0);
    double last = map->threshold_count - 1;
    if (!(position <= last + 1e-9)) return INFINITY;
    int below = (int)fmin(position, last - 1);
    return map->thresholds[below] +
           (position - below) * (map->thresholds[below + 1] - map->thresholds[below]);
}
