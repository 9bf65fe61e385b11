/* The weights of a score map, by logistic regression that attends most to the hardest groups. */
#include <math.h>

#include "base/cholesky.h"
#include "calibration/fit.h"

enum { UNKNOWNS = TERMS + SLOPE_TERMS, MOST_FITTED = 100000, PLAIN_ROUNDS = 12, HARD_ROUNDS = 16 };

/* The regression's odds on an impostor, so that it fits best near the default threshold. */
#define LOG_ODDS 2.5
/* A group's impostors gain weight while they pass so many times as often as the average, and lose
 * it otherwise, so that every group tends to the same rate. */
#define HARD_GROUP 1.3
#define MOST_EMPHASIS 10.0
/* How firmly a weight keeps to the prior's, against the evidence of one speaker: to a guess, and
 * to an earlier calibration, which knows voices and channels that a site's few speakers do not. */
#define RIDGE 0.003
#define CALIBRATED_RIDGE 1.0
/* How far one step may move the ratios of doubtful trials, as a root mean square. */
#define LONGEST_STEP 1.0

/* The normal equations of one Gauss-Newton step. */
typedef struct {
    int size;
    double curvature[UNKNOWNS * UNKNOWNS], gradient[UNKNOWNS], bend;
} newton_step;

/* Every owner is fitted, and an even sample of impostors. Returns 0 for a trial that is not. */
static double fitted_weight(const trial_set *set, size_t i) {
    const labelled_trial *next = &set->trials[i];
    size_t stride = set->count / MOST_FITTED + 1;
    if (is_owner(next)) return weight_of(set, next) / (1 + exp(LOG_ODDS));
    if ((i * 0x9e3779b1U >> 8 & 0xffff) % stride) return 0;
    return weight_of(set, next) * (double)stride / (1 + exp(-LOG_ODDS));
}

/* `x` is how the ratio changes with each unknown. Returns the chance that the trial is an owner's.
 * Labels are doubted a little, so that separable trials give finite ratios. */
static double add_trial(newton_step *step, const double *x, double llr, bool owner, double weight) {
    const double doubt = 1e-5;
    double p = 1 / (1 + exp(LOG_ODDS - llr));
    double pull = weight * ((owner ? 1 - doubt : doubt) - p), bend = weight * p * (1 - p);
    step->bend += bend;
    for (int i = 0; i < step->size; i++) {
        step->gradient[i] += pull * x[i];
        for (int j = 0; j <= i; j++) step->curvature[i * step->size + j] += bend * x[i] * x[j];
    }
    return p;
}

/* Leaves the step in `gradient`. */
static void solve(newton_step *step) {
    double *x = step->gradient, squares = 0;
    for (int i = 0; i < step->size; i++) step->curvature[i * step->size + i] += 1e-12;
    spkv_cholesky(step->curvature, step->size);
    spkv_solve_lower(step->curvature, step->size, x);
    for (int i = 0; i < step->size; i++) squares += x[i] * x[i];
    spkv_solve_upper(step->curvature, step->size, x);
    double share = fmin(LONGEST_STEP / sqrt(squares / step->bend), 1);
    for (int i = 0; i < step->size; i++) x[i] = isfinite(x[i] * share) ? x[i] * share : 0;
}

static float unknown_of(const score_map *map, int i) {
    return i < TERMS ? map->level[i] : map->log_slope[i - TERMS];
}

/* A guard that the step would take below 0 is pinned there, and the rest are solved again. */
static newton_step solve_guarded(newton_step equations, const score_map *map) {
    newton_step step = equations;
    solve(&step);
    for (int round = FIRST_GUARD; round < TERMS; round++)
        for (int i = FIRST_GUARD; i < TERMS; i++) {
            if (map->level[i] + step.gradient[i] >= 0) continue;
            double firmness = 1e3 * equations.curvature[i * UNKNOWNS + i];
            equations.curvature[i * UNKNOWNS + i] += firmness;
            equations.gradient[i] -= firmness * map->level[i];
            step = equations;
            solve(&step);
        }
    return step;
}

static void improve(const trial_set *set, const score_map *prior, double firmness, double deviation,
                    score_map *map) {
    newton_step step = {.size = UNKNOWNS};
    for (uint32_t g = 0; g < set->group_count; g++) set->groups[g].passed = 0;
    for (size_t i = 0; i < set->count; i++) {
        double weight = fitted_weight(set, i), log_slope = 0, x[UNKNOWNS];
        if (weight == 0) continue;
        const labelled_trial *next = &set->trials[i];
        group_tally *group = &set->groups[next->group];
        float terms[TERMS];
        spkv_map_terms(map, &next->trial, terms);
        for (int t = 0; t < SLOPE_TERMS; t++) log_slope += map->log_slope[t] * terms[t];
        double llr = spkv_map_llr(map, &next->trial), slope = exp(log_slope);
        for (int t = 0; t < TERMS; t++) x[t] = -slope * terms[t];
        for (int t = 0; t < SLOPE_TERMS; t++) x[TERMS + t] = llr * terms[t];
        if (is_owner(next)) add_trial(&step, x, llr, true, weight);
        else group->passed += weight * add_trial(&step, x, llr, false, weight * group->emphasis);
    }
    for (int i = 0; i < UNKNOWNS; i++) {
        double spread = i % TERMS >= FIRST_SCORE_TERM ? deviation : 0.3;
        double effect = spread * (i >= TERMS ? 3 : 2 / deviation);
        double ridge = firmness / set->speaker_count * effect * effect;
        step.curvature[i * UNKNOWNS + i] += ridge;
        if (i != TERM_ONE && i != TERMS + TERM_ONE)
            step.gradient[i] -= ridge * (unknown_of(map, i) - unknown_of(prior, i));
    }
    step = solve_guarded(step, map);
    for (int t = 0; t < TERMS; t++) map->level[t] += (float)step.gradient[t];
    for (int t = 0; t < SLOPE_TERMS; t++) map->log_slope[t] += (float)step.gradient[TERMS + t];
}

static void emphasise_hard_groups(const trial_set *set) {
    double average = 1e-12;
    group_tally *group, *end = set->groups + set->group_count;
    for (group = set->groups; group < end; group++) average += group->passed;
    for (group = set->groups; group < end; group++) {
        if (group->impostors == 0) continue;
        double passed = group->passed / (group->impostor_weight * group->impostors);
        group->emphasis *= pow((passed / average + 0.2) / (HARD_GROUP + 0.2), 0.5);
        group->emphasis = CLAMP(group->emphasis, 1 / MOST_EMPHASIS, MOST_EMPHASIS);
    }
}

/* Emphasis has biased the ratios. A common scale and offset mend that, and keep their order. */
static void rescale(const trial_set *set, score_map *map) {
    newton_step step = {.size = 2};
    for (size_t i = 0; i < set->count; i++) {
        double weight = fitted_weight(set, i);
        if (weight == 0) continue;
        double llr = spkv_map_llr(map, &set->trials[i].trial);
        add_trial(&step, (double[]){1, llr - map->offset}, llr, is_owner(&set->trials[i]), weight);
    }
    solve(&step);
    map->offset += (float)step.gradient[0];
    map->log_slope[TERM_ONE] += (float)step.gradient[1];
}

/* Starts from the prior's weights, with the level two deviations above the impostors' mean. */
static double start(const trial_set *set, const score_map *prior, score_map *map) {
    memcpy(map->level, prior->level, sizeof map->level);
    double sum = 0, squares = 0;
    for (const labelled_trial *next = set->trials; next < set->trials + set->count; next++) {
        if (is_owner(next)) continue;
        double margin = spkv_map_llr(map, &next->trial);
        sum += weight_of(set, next) * margin;
        squares += weight_of(set, next) * margin * margin;
    }
    double deviation = sqrt(fmax(squares - sum * sum, 1e-12));
    map->level[TERM_ONE] += (float)(sum + 2 * deviation);
    map->log_slope[TERM_ONE] = (float)log(1 / deviation);
    for (uint32_t g = 0; g < set->group_count; g++) set->groups[g].emphasis = 1;
    return deviation;
}

void spkv_fit_weights(const trial_set *set, const score_map *prior, score_map *map) {
    /* Trials with no shared channel in them must not leave one unguarded. */
    score_map kept_to = {.level = {[TERM_FOIL_SCORE] = 0.4F, [TERM_NEARNESS_EXCESS] = 0.6F}};
    if (prior) kept_to = *prior;
    double deviation = start(set, &kept_to, map);
    for (int round = 0; round < PLAIN_ROUNDS + HARD_ROUNDS; round++) {
        if (round >= PLAIN_ROUNDS) emphasise_hard_groups(set);
        improve(set, &kept_to, prior ? CALIBRATED_RIDGE : RIDGE, deviation, map);
    }
    for (int round = 0; round < PLAIN_ROUNDS / 2; round++) rescale(set, map);
}
