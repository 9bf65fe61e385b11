/* The thresholds that hold each false-accept rate, vouched for by resampling the speakers. */
#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "calibration/fit.h"
#include "calibration/peers.h"

enum { RESAMPLES = 60, LEAST_PAIRS = 100 };

/* A threshold holds its rate in this share of the resamples. */
#define CONFIDENCE 0.8
/* A rate is measured if it amounts to so many pairs of speakers, which nine samples in ten meet. */
#define LEAST_ERRORS 2.3

typedef struct {
    float llr, weight;
    uint32_t claimed, speaker;
} impostor;

static int by_pair(const void *a, const void *b) {
    const impostor *x = a, *y = b;
    if (x->claimed != y->claimed) return x->claimed < y->claimed ? -1 : 1;
    return (x->speaker > y->speaker) - (x->speaker < y->speaker);
}

static int by_falling_llr(const void *a, const void *b) {
    float x = ((const impostor *)a)->llr, y = ((const impostor *)b)->llr;
    return (x < y) - (x > y);
}

/* Two people are one pair, whichever claims to be the other and however often. */
static size_t count_pairs(impostor *all, size_t count) {
    qsort(all, count, sizeof *all, by_pair);
    size_t pairs = 0;
    for (size_t i = 0; i < count; i++) pairs += i == 0 || by_pair(&all[i - 1], &all[i]) != 0;
    return pairs;
}

/* The thresholds if speaker s had come `copies[s]` times. */
static void resampled_thresholds(const impostor *ranked, size_t count, const float *copies,
                                 uint32_t steps, float (*thresholds)[RESAMPLES], int resample) {
    double total = 0, above = 0;
    for (const impostor *next = ranked; next < ranked + count; next++)
        total += next->weight * copies[next->claimed] * copies[next->speaker];
    const impostor *next = ranked;
    for (uint32_t step = steps; step-- > 0;) {
        for (double allowed = spkv_rate_at(step) * total; next + 1 < ranked + count; next++) {
            double weight = next->weight * copies[next->claimed] * copies[next->speaker];
            if (above + weight > allowed) break;
            above += weight;
        }
        thresholds[step][resample] = next->llr;
    }
}

static void measure(const impostor *ranked, size_t count, float *copies, uint32_t speakers,
                    score_map *map) {
    float thresholds[MAX_RATE_STEPS][RESAMPLES];
    uint64_t random = 1;
    for (int resample = 0; resample < RESAMPLES; resample++) {
        memset(copies, 0, sizeof *copies * speakers);
        for (uint32_t s = 0; s < speakers; s++) copies[next_random(&random) % speakers]++;
        resampled_thresholds(ranked, count, copies, map->threshold_count, thresholds, resample);
    }
    for (uint32_t step = 0; step < map->threshold_count; step++) {
        spkv_sort_falling(thresholds[step], RESAMPLES);
        map->thresholds[step] = thresholds[step][(int)((1 - CONFIDENCE) * RESAMPLES)];
    }
}

/* An impostor is e^x times less likely than an owner to have a ratio of x, so a tenth of the rate
 * costs at most ln 10 if the ratios are right. If the last measured steps cost more, so do these.
 */
static void extrapolate(score_map *map) {
    uint32_t last = map->threshold_count - 1;
    float measured = (map->thresholds[last] - map->thresholds[last - 2]) / 2;
    map->threshold_step = MAX(measured, (float)M_LN10 / RATE_STEPS_PER_DECADE);
    map->offered_steps = map->threshold_count + RATE_STEPS_PER_DECADE;
}

static spkv_status fit(const trial_set *set, impostor *all, float *copies, score_map *map,
                       spkv_error *error) {
    size_t count = 0;
    for (const labelled_trial *next = set->trials; next < set->trials + set->count; next++)
        if (!is_owner(next))
            all[count++] =
                (impostor){(float)spkv_map_llr(map, &next->trial), (float)weight_of(set, next),
                           MIN(next->claimed, next->speaker), MAX(next->claimed, next->speaker)};
    size_t pairs = count_pairs(all, count);
    if (pairs < LEAST_PAIRS)
        return FAIL(error, SPKV_ERROR_TOO_LITTLE,
                    "to vouch for a rate, %d pairs of speakers must meet, as 15 speakers do, and "
                    "there are %zu",
                    LEAST_PAIRS, pairs);
    while (map->threshold_count < MAX_RATE_STEPS &&
           spkv_rate_at(map->threshold_count) * (double)pairs >= LEAST_ERRORS)
        map->threshold_count++;
    qsort(all, count, sizeof *all, by_falling_llr);
    measure(all, count, copies, set->speaker_count, map);
    extrapolate(map);
    return SPKV_OK;
}

spkv_status spkv_fit_thresholds(const trial_set *set, score_map *map, spkv_error *error) {
    impostor *all = spkv_alloc(set->count, sizeof *all);
    float *copies = spkv_alloc(set->speaker_count, sizeof *copies);
    spkv_status status = all && copies ? fit(set, all, copies, map, error) : FAIL_MEMORY(error);
    spkv_free(all);
    spkv_free(copies);
    return status;
}
