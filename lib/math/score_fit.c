/* Fitting a score map to labelled trials. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "math/score_map.h"

enum {
    MAX_UNKNOWNS = 2 * QUALITY_TERMS,
    MOST_FITTED = 200000, /* impostor trials that a regression looks at */
    ROUNDS = 30,
    LEAST_TARGETS = 30,
    LEAST_IMPOSTORS = 1000,
    LEAST_ERRORS = 10,       /* to vouch for a rate of 1 % or more */
    LEAST_STRICT_ERRORS = 30 /* to vouch for a lower one */
};

/* How firmly a weight keeps to the prior's, as a share of all trials. */
#define RIDGE 2e-4
/* How many times the rate the hardest group may have. */
#define GROUP_ALLOWANCE 3.0
/* What the hardest group with a hazard may pass when 1 % is asked for; unseen ones do worse. */
static const double hazard_rates[HAZARDS] = {0.003, 0.003, 0.003, 0.01};

typedef struct {
    double impostors, above;
} group_tally;

typedef struct {
    const labelled_trial *trials;
    size_t count, targets, stride;
    group_tally *groups;
    uint32_t group_count;
} trial_set;

/* The normal equations of one Newton step. */
typedef struct {
    int size;
    double curvature[MAX_UNKNOWNS][MAX_UNKNOWNS], gradient[MAX_UNKNOWNS];
} newton_step;

static void add_trial(newton_step *step, const double *x, double pull, double curvature) {
    for (int i = 0; i < step->size; i++) {
        step->gradient[i] += pull * x[i];
        for (int j = 0; j <= i; j++) step->curvature[i][j] += curvature * x[i] * x[j];
    }
}

/* Holds all but the constant terms near the prior's, solves by Cholesky, and moves the weights. */
static void take_step(newton_step *step, const float *prior, float *weights, double largest) {
    double(*a)[MAX_UNKNOWNS] = step->curvature, *x = step->gradient, ridge = RIDGE * a[0][0];
    for (int i = 0; i < step->size; i++) {
        a[i][i] += ridge + 1e-12;
        if (i % QUALITY_TERMS) x[i] -= ridge * (weights[i] - prior[i]);
        for (int j = 0; j <= i; j++) {
            for (int k = 0; k < j; k++) a[i][j] -= a[i][k] * a[j][k];
            a[i][j] = i == j ? sqrt(a[i][i]) : a[i][j] / a[j][j];
        }
        for (int k = 0; k < i; k++) x[i] -= a[i][k] * x[k];
        x[i] /= a[i][i];
    }
    double length = 0;
    for (int i = step->size - 1; i >= 0; i--) {
        for (int k = i + 1; k < step->size; k++) x[i] -= a[k][i] * x[k];
        x[i] /= a[i][i];
        length = fmax(length, fabs(x[i]));
    }
    for (int i = 0; i < step->size; i++)
        weights[i] += (float)(x[i] * largest / fmax(length, largest));
}

static bool is_fitted(const trial_set *set, size_t i) {
    return set->trials[i].is_target || (i * 0x9e3779b1U >> 8 & 0xffff) % set->stride == 0;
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
            if (next->is_target || !is_fitted(set, i)) continue;
            spkv_quality_terms(&next->trial, terms);
            double above = 1 / (1 + exp((level - spkv_map_margin(map, &next->trial)) / softness));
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
        (double)(set->count - set->targets) / (double)(set->stride * set->targets);
    for (int round = 0; round < ROUNDS / 2; round++) {
        newton_step step = {.size = MAX_UNKNOWNS};
        for (size_t i = 0; i < set->count; i++) {
            if (!is_fitted(set, i)) continue;
            const labelled_trial *next = &set->trials[i];
            double x[MAX_UNKNOWNS], margin = spkv_map_margin(map, &next->trial), llr = 0;
            spkv_quality_terms(&next->trial, x);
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

typedef struct {
    float margin;
    uint32_t group;
} impostor;

static int highest_first(const void *a, const void *b) {
    float x = ((const impostor *)a)->margin, y = ((const impostor *)b)->margin;
    return (x < y) - (x > y);
}

/* The lowest margin that `rate` of these impostors pass, and in no group more than `allowance`
 * times that and what chance explains. Trials share their speakers and clips, which is taken to
 * double the deviation of a count. */
static float threshold_for(const trial_set *set, const impostor *sorted, size_t count, double rate,
                           double allowance) {
    for (uint32_t g = 0; g < set->group_count; g++) set->groups[g] = (group_tally){0};
    for (size_t i = 0; i < count; i++) set->groups[sorted[i].group].impostors++;
    size_t i = 0;
    for (; (double)(i + 1) < rate * (double)count; i++) {
        group_tally *group = &set->groups[sorted[i].group];
        double allowed = allowance * rate * group->impostors;
        if (++group->above > allowed + 2 * (2 * sqrt(allowed + 4))) break;
    }
    return sorted[i].margin;
}

/* Those that have the hazard in full, or all for HAZARDS. Returns how many there are. */
static size_t sort_impostors(const trial_set *set, const score_map *map, int hazard,
                             impostor *sorted) {
    size_t count = 0;
    for (const labelled_trial *next = set->trials; next < set->trials + set->count; next++)
        if (!next->is_target && (hazard == HAZARDS || spkv_hazard(&next->trial, hazard) > 0.99))
            sorted[count++] = (impostor){(float)spkv_map_margin(map, &next->trial), next->group};
    qsort(sorted, count, sizeof *sorted, highest_first);
    return count;
}

static void fit_thresholds(const trial_set *set, impostor *sorted, score_map *map) {
    size_t count = sort_impostors(set, map, HAZARDS, sorted);
    for (uint32_t i = 0; i < MAX_RATE_STEPS; i++) {
        double rate = pow(10, -(i + 1.0) / RATE_STEPS_PER_DECADE);
        if (rate * (double)count + 1e-6 <
            (i < 2 * RATE_STEPS_PER_DECADE ? LEAST_ERRORS : LEAST_STRICT_ERRORS))
            break;
        map->thresholds[map->threshold_count++] =
            threshold_for(set, sorted, count, rate, GROUP_ALLOWANCE);
    }
    for (int hazard = 0; hazard < HAZARDS; hazard++) {
        count = sort_impostors(set, map, hazard, sorted);
        float hardest =
            count ? threshold_for(set, sorted, count, hazard_rates[hazard], 1) : -INFINITY;
        map->cautions[hazard] = fmaxf(hardest - (float)spkv_map_threshold(map, 0.01), 0);
    }
}

spkv_status spkv_map_fit(const labelled_trial *trials, size_t count, uint32_t groups,
                         const score_map *prior, score_map *map, spkv_error *error) {
    static const score_map no_prior = {0};
    trial_set set = {trials, count, 0, count / MOST_FITTED + 1, NULL, groups};
    for (size_t i = 0; i < count; i++) set.targets += trials[i].is_target;
    if (set.targets < LEAST_TARGETS || count - set.targets < LEAST_IMPOSTORS)
        return FAIL(
            error, SPKV_ERROR_TOO_LITTLE,
            "a calibration needs %d owner and %d impostor trials, and there are %zu and %zu",
            LEAST_TARGETS, LEAST_IMPOSTORS, set.targets, count - set.targets);
    set.groups = spkv_alloc(1, sizeof *set.groups * groups + sizeof(impostor) * count);
    if (!set.groups) return FAIL_MEMORY(error);
    *map = no_prior;
    fit_margin(&set, prior ? prior : &no_prior, map);
    fit_llr(&set, prior ? prior : &no_prior, map);
    fit_thresholds(&set, (impostor *)(set.groups + groups), map);
    spkv_free(set.groups);
    return SPKV_OK;
}
