#include "metrics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RESAMPLES = 200 };

#define TARGET_PRIOR 0.01

/* Of one speaker's trials; [0] is for impostors and [1] for the owner. */
typedef struct {
    double trials[2], errors[2], cost[2];
} tally;

static int by_score(const void *a, const void *b) {
    float x = ((const outcome *)a)->score, y = ((const outcome *)b)->score;
    return (x > y) - (x < y);
}

static int by_value(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Raises the threshold past one score after another. */
static void sweep(const experiment *run, const int *weights, const tally *all,
                  double values[METRICS]) {
    double below[2] = {0}, miss = 0, false_accept = 1;
    values[EER] = NAN;
    values[MIN_DCF] = 1;
    for (size_t i = 0; i < run->count; i++) {
        const outcome *next = &run->outcomes[i];
        below[next->is_target] += weights[next->speaker];
        if (i + 1 < run->count && next[1].score == next->score) continue;
        double last_miss = miss, last_gap = false_accept - miss;
        miss = below[1] / all->trials[1];
        false_accept = 1 - below[0] / all->trials[0];
        if (last_gap > 0 && false_accept <= miss)
            values[EER] =
                last_miss + (miss - last_miss) * last_gap / (last_gap + miss - false_accept);
        values[MIN_DCF] =
            MIN(values[MIN_DCF], miss + false_accept * (1 - TARGET_PRIOR) / TARGET_PRIOR);
    }
}

static void compute(const experiment *run, const tally *tallies, const int *weights,
                    size_t speakers, double values[METRICS]) {
    tally all = {0};
    for (size_t s = 0; s < speakers; s++)
        for (int kind = 0; kind < 2; kind++) {
            all.trials[kind] += weights[s] * tallies[s].trials[kind];
            all.errors[kind] += weights[s] * tallies[s].errors[kind];
            all.cost[kind] += weights[s] * tallies[s].cost[kind];
        }
    sweep(run, weights, &all, values);
    values[CLLR] = (all.cost[0] / all.trials[0] + all.cost[1] / all.trials[1]) / 2;
    values[FALSE_ACCEPTS] = all.errors[0] / all.trials[0];
    values[FALSE_REJECTS] = all.errors[1] / all.trials[1];
}

static tally *count_outcomes(experiment *run, size_t speakers) {
    tally *tallies = allocate(speakers, sizeof *tallies);
    for (const outcome *next = run->outcomes; next < run->outcomes + run->count; next++) {
        tally *own = &tallies[next->speaker];
        /* A trial without a score says nothing, which is a ratio of 1. */
        double wrongness = isinf(next->score) ? 0 : next->is_target ? -next->llr : next->llr;
        own->trials[next->is_target]++;
        own->errors[next->is_target] += next->accepted != next->is_target;
        own->cost[next->is_target] += (fmax(wrongness, 0) + log1p(exp(-fabs(wrongness)))) / M_LN2;
        run->targets += next->is_target;
    }
    return tallies;
}

void measure(experiment *run, size_t speakers) {
    qsort(run->outcomes, run->count, sizeof *run->outcomes, by_score);
    tally *tallies = count_outcomes(run, speakers);
    int *weights = allocate(speakers, sizeof *weights);
    double values[METRICS], samples[METRICS][RESAMPLES];
    size_t counts[METRICS] = {0};
    uint64_t seed = 1;
    for (int round = 0; round < RESAMPLES; round++) {
        for (size_t s = 0; s < speakers; s++) weights[next_random(&seed) % speakers]++;
        compute(run, tallies, weights, speakers, values);
        for (int m = 0; m < METRICS; m++)
            if (isfinite(values[m])) samples[m][counts[m]++] = values[m];
        memset(weights, 0, sizeof *weights * speakers);
    }
    for (size_t s = 0; s < speakers; s++) weights[s] = 1;
    compute(run, tallies, weights, speakers, values);
    for (int m = 0; m < METRICS; m++) {
        size_t count = counts[m], tail = count / 40;
        qsort(samples[m], count, sizeof(double), by_value);
        run->metrics[m] = (estimate){values[m], count ? samples[m][tail] : NAN,
                                     count ? samples[m][count - 1 - tail] : NAN};
    }
    free(weights);
    free(tallies);
}
