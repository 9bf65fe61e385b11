/* The thresholds that hold a false-accept rate, also in the hardest groups of trials. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "calibration/trial_set.h"

enum {
    LEAST_ERRORS = 10,       /* to vouch for a rate of 1 % or more */
    LEAST_STRICT_ERRORS = 30 /* to vouch for a lower one */
};
enum { ALL_IMPOSTORS = HAZARDS, PLAIN_IMPOSTORS };

/* How many times the rate the hardest group may have. */
#define GROUP_ALLOWANCE 3.0
/* Oddness costs from so many times its median on, and marks a group at so many times that. */
#define USUAL_ODDNESS 1.35F
#define ODD_GROUP 1.35F

/* The rates are what may pass when 1 % is asked for. They are lower since unseen cases do worse. */
typedef struct {
    double odd_rate;              /* of the odd groups together */
    double hazard_rates[HAZARDS]; /* of the trials with each hazard */
    double hazard_allowance;      /* how many times that their hardest group may have */
    int held;                     /* whose groups are each held to GROUP_ALLOWANCE */
} strictness;

static const strictness with_cohort = {0.007, {0.003, 0.005, 0.001, 0.01}, 1, ALL_IMPOSTORS};
/* Such scores depend so much on the channel that more would turn most owners away. */
static const strictness without_cohort = {0.016, {0.003, 0.003, 0.003, 0.01}, 10, PLAIN_IMPOSTORS};

static strictness strictness_for(const trial_set *set) {
    return set->trials->trial.cohort_cosine ? with_cohort : without_cohort;
}

static int highest_first(const void *a, const void *b) {
    float x = ((const ranked_trial *)a)->value, y = ((const ranked_trial *)b)->value;
    return (x < y) - (x > y);
}

static size_t rank(const trial_set *set, size_t count) {
    qsort(set->ranking, count, sizeof *set->ranking, highest_first);
    return count;
}

static float reached_by(const trial_set *set, size_t count, double share) {
    return set->ranking[(size_t)(share * (double)count)].value;
}

/* For trials with both sides of that bandwidth; 0 without any. */
static float usual_oddness(const trial_set *set, float narrowband) {
    size_t count = 0;
    for (const labelled_trial *next = set->trials; next < set->trials + set->count; next++) {
        const trial *attempt = &next->trial;
        if (attempt->test.narrowband == narrowband &&
            attempt->enrolled.speech.narrowband == narrowband)
            set->ranking[count++].value = shared_oddness(attempt);
    }
    return count ? USUAL_ODDNESS * reached_by(set, rank(set, count), 0.5) : 0;
}

void spkv_find_odd_groups(const trial_set *set, score_map *map) {
    float wide = usual_oddness(set, 0), narrow = usual_oddness(set, 1);
    map->usual_oddness[0] = wide ? wide : narrow;
    map->usual_oddness[1] = narrow ? narrow : wide;
    const labelled_trial *next, *end = set->trials + set->count;
    for (next = set->trials; next < end; next++)
        set->groups[next->group].oddness +=
            shared_oddness(&next->trial) - ODD_GROUP * spkv_usual_oddness(map, &next->trial);
    size_t plain = 0;
    for (next = set->trials; next < end; next++) plain += is_plain_impostor(set, next);
    for (uint32_t g = 0; plain < LEAST_IMPOSTORS && g < set->group_count; g++)
        set->groups[g].oddness = 0;
}

/* The least that holds the odd groups to their rate; or `otherwise`, if there is none. */
static float oddness_cost(const trial_set *set, const score_map *map, float otherwise) {
    size_t count = 0;
    score_map costly = *map;
    costly.oddness_cost = 1;
    for (const labelled_trial *next = set->trials; next < set->trials + set->count; next++) {
        if (next->is_target || is_plain_impostor(set, next)) continue;
        double margin = spkv_map_cautious_margin(map, &next->trial);
        double effect = margin - spkv_map_cautious_margin(&costly, &next->trial);
        if (effect > 0) set->ranking[count++].value = (float)((margin - 1) / effect);
    }
    if (count < LEAST_IMPOSTORS) return otherwise;
    return fmaxf(reached_by(set, rank(set, count), strictness_for(set).odd_rate), 0);
}

/* Ranks the cautious margins of those with a hazard in full, or of all or plain ones. */
static size_t rank_impostors(const trial_set *set, const score_map *map, int which) {
    size_t count = 0;
    for (const labelled_trial *next = set->trials; next < set->trials + set->count; next++) {
        const trial *attempt = &next->trial;
        if (which == PLAIN_IMPOSTORS ? !is_plain_impostor(set, next) : next->is_target) continue;
        if (which < HAZARDS && spkv_hazard(attempt, which) < 0.99) continue;
        set->ranking[count++] =
            (ranked_trial){(float)spkv_map_cautious_margin(map, attempt), next->group};
    }
    return rank(set, count);
}

/* The lowest margin that `rate` of the ranked impostors pass, and in no group more than `allowance`
 * times that and what chance explains. Trials share their speakers and clips, which is taken to
 * double the deviation of a count. */
static float threshold_for(const trial_set *set, size_t count, double rate, double allowance) {
    for (uint32_t g = 0; g < set->group_count; g++)
        set->groups[g].impostors = set->groups[g].above = 0;
    for (size_t i = 0; i < count; i++) set->groups[set->ranking[i].group].impostors++;
    size_t i = 0;
    for (; (double)(i + 1) < rate * (double)count; i++) {
        group_tally *group = &set->groups[set->ranking[i].group];
        double allowed = allowance * rate * group->impostors;
        if (++group->above > allowed + 2 * (2 * sqrt(allowed + 4))) break;
    }
    return set->ranking[i].value;
}

static float caution_for(const trial_set *set, const score_map *map, int hazard, float otherwise) {
    size_t count = rank_impostors(set, map, hazard);
    if (!count) return otherwise;
    strictness rules = strictness_for(set);
    float needed = threshold_for(set, count, rules.hazard_rates[hazard], rules.hazard_allowance);
    return fmaxf(needed - (float)spkv_map_threshold(map, 0.01), 0);
}

static bool can_vouch(uint32_t step, size_t impostors) {
    int least = step < 2 * RATE_STEPS_PER_DECADE ? LEAST_ERRORS : LEAST_STRICT_ERRORS;
    return step < MAX_RATE_STEPS && spkv_rate_at(step) * (double)impostors + 1e-6 >= least;
}

/* Hard groups are met by cautions first, so that other trials do not pay for their hazards. */
void spkv_fit_thresholds(const trial_set *set, const score_map *prior, score_map *map) {
    size_t count = rank_impostors(set, map, PLAIN_IMPOSTORS);
    for (uint32_t i = 0; can_vouch(i, count); i++)
        map->thresholds[map->threshold_count++] = reached_by(set, count, spkv_rate_at(i));
    map->oddness_cost = oddness_cost(set, map, prior->oddness_cost);
    float cautions[HAZARDS];
    for (int hazard = 0; hazard < HAZARDS; hazard++)
        cautions[hazard] = caution_for(set, map, hazard, prior->cautions[hazard]);
    memcpy(map->cautions, cautions, sizeof cautions);
    count = rank_impostors(set, map, strictness_for(set).held);
    for (uint32_t i = 0; i < map->threshold_count; i++)
        map->thresholds[i] =
            fmaxf(map->thresholds[i], threshold_for(set, count, spkv_rate_at(i), GROUP_ALLOWANCE));
}
