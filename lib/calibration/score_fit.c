/* Fitting a score map to labelled trials. */
#include <math.h>
#include <string.h>

#include "calibration/cholesky.h"
#include "calibration/trial_set.h"

enum {
    MAX_UNKNOWNS = 2 * QUALITY_TERMS,
    MOST_FITTED = 200000, /* impostor trials that a regression looks at */
    ROUNDS = 30,
    LEAST_TARGETS = 30
};

/* How firmly a weight keeps to the prior's, as a share of all trials. */
#define RIDGE 2e-4

/* The normal equations of one Newton step. */
typedef struct {
    int size;
    double curvature[MAX_UNKNOWNS * MAX_UNKNOWNS], gradient[MAX_UNKNOWNS];
} newton_step;

static void add_trial(newton_step *step, const double *x, double pull, double curvature) {
    for (int i = 0; i < step->size; i++) {
        step->gradient[i] += pull * x[i];
        for (int j = 0; j <= i; j++) step->curvature[i * step->size + j] += curvature * x[i] * x[j];
    }
}

/* Holds all but the constant terms near the prior's, solves, and moves the weights. */
static void take_step(newton_step *step, const float *prior, float *weights, double largest) {
    double *x = step->gradient, ridge = RIDGE * step->curvature[0], length = 0;
    for (int i = 0; i < step->size; i++) {
        step->curvature[i * step->size + i] += ridge + 1e-12;
        if (i % QUALITY_TERMS) x[i] -= ridge * (weights[i] - prior[i]);
    }
    spkv_cholesky(step->curvature, step->size);
    spkv_solve_lower(step->curvature, step->size, x);
    spkv_solve_upper(step->curvature, step->size, x);
    for (int i = 0; i < step->size; i++) length = fmax(length, fabs(x[i]));
    for (int i = 0; i < step->size; i++)
        weights[i] += (float)(x[i] * largest / fmax(length, largest));
}

static size_t stride_of(const trial_set *set) { return set->count / MOST_FITTED + 1; }

static bool is_fitted(const trial_set *set, size_t i) {
    return set->trials[i].is_target || (i * 0x9e3779b1U >> 8 & 0xffff) % stride_of(set) == 0;
}

/* Smoothed quantile regression: moves `weights` until, at every quality, `rate` of the impostors
 * have a margin above `level`. A weight's unit is worth `scale` in margin. */
static void fit_quantile(const trial_set *set, score_map *map, float *weights, const float *prior,
                         double level, double rate, double scale) {
    for (int round = 0; round < ROUNDS; round++) {
        newton_step step = {.size = QUALITY_TERMS};
        double softness = fmax(0.06, 0.5 * pow(0.8, round)), terms[QUALITY_TERMS];
        for (size_t i = 0; i < set->count; i++) {
            const labelled_trial *next = &set->trials[i];
            if (!is_plain_impostor(set, next) || !is_fitted(set, i)) continue;
            double margin = spkv_map_margin(map, &next->trial, terms);
            double above = 1 / (1 + exp((level - margin) / softness));
            add_trial(&step, terms, above - rate,
                      (above * (1 - above) / softness + rate / 4) * scale);
        }
        take_step(&step, prior, weights, 0.5 / scale);
    }
}

static void fit_margin(const trial_set *set, const score_map *prior, score_map *map) {
    double sum = 0, squares = 0, impostors = (double)(set->count - set->targets);
    for (const labelled_trial *next = set->trials; next < set->trials + set->count; next++) {
        sum += next->is_target ? 0 : next->trial.score;
        squares += next->is_target ? 0 : (double)next->trial.score * next->trial.score;
    }
    double mean = sum / impostors, deviation = sqrt(fmax(squares / impostors - mean * mean, 1e-12));
    memcpy(map->origin, prior->origin, sizeof map->origin);
    memset(map->unit, 0, sizeof map->unit);
    map->origin[0] = (float)(mean + deviation);
    map->unit[0] = (float)log(deviation);
    fit_quantile(set, map, map->origin, prior->origin, 0, 0.1, 1 / deviation);
    memcpy(map->unit + 1, prior->unit + 1, sizeof map->unit - sizeof *map->unit);
    fit_quantile(set, map, map->unit, prior->unit, 1, 0.01, 1);
}

/* Logistic regression with both kinds of trial weighing the same. */
static void fit_llr(const trial_set *set, const score_map *prior, score_map *map) {
    float weights[MAX_UNKNOWNS] = {0}, start[MAX_UNKNOWNS];
    memcpy(start, prior->llr_offset, sizeof prior->llr_offset);
    memcpy(start + QUALITY_TERMS, prior->llr_slope, sizeof prior->llr_slope);
    double target_weight =
        (double)(set->count - set->targets) / (double)(stride_of(set) * set->targets);
    for (int round = 0; round < ROUNDS / 2; round++) {
        newton_step step = {.size = MAX_UNKNOWNS};
        for (size_t i = 0; i < set->count; i++) {
            if (!is_fitted(set, i)) continue;
            const labelled_trial *next = &set->trials[i];
            double x[MAX_UNKNOWNS], margin = spkv_map_margin(map, &next->trial, x), llr = 0;
            for (int j = 0; j < QUALITY_TERMS; j++) x[QUALITY_TERMS + j] = x[j] * margin;
            for (int j = 0; j < MAX_UNKNOWNS; j++) llr += weights[j] * x[j];
            /* Labels are doubted a little, so that separable trials give finite ratios. */
            double doubt = 1 / ((double)set->targets + 2), p = 1 / (1 + exp(-llr));
            double weight = next->is_target ? target_weight : 1;
            add_trial(&step, x, weight * ((next->is_target ? 1 - doubt : doubt) - p),
                      weight * p * (1 - p));
        }
        take_step(&step, start, weights, 2);
    }
    memcpy(map->llr_offset, weights, sizeof map->llr_offset);
    memcpy(map->llr_slope, weights + QUALITY_TERMS, sizeof map->llr_slope);
}

spkv_status spkv_map_fit(const labelled_trial *trials, size_t count, uint32_t groups,
                         const score_map *prior, score_map *map, spkv_error *error) {
    static const score_map no_prior = {0};
    trial_set set = {trials, count, 0, NULL, groups};
    for (size_t i = 0; i < count; i++) set.targets += trials[i].is_target;
    if (set.targets < LEAST_TARGETS || count - set.targets < LEAST_IMPOSTORS)
        return FAIL(
            error, SPKV_ERROR_TOO_LITTLE,
            "a calibration needs %d owner and %d impostor trials, and there are %zu and %zu",
            LEAST_TARGETS, LEAST_IMPOSTORS, set.targets, count - set.targets);
    set.groups = spkv_alloc(1, sizeof *set.groups * groups + sizeof *set.ranking * count);
    if (!set.groups) return FAIL_MEMORY(error);
    *map = no_prior;
    set.ranking = (ranked_trial *)(set.groups + groups);
    if (!prior) prior = &no_prior;
    spkv_find_odd_groups(&set, map);
    fit_margin(&set, prior, map);
    spkv_fit_thresholds(&set, prior, map);
    fit_llr(&set, prior, map);
    spkv_free(set.groups);
    return SPKV_OK;
}
