/* Labelled trials, while a score map is fitted to them. */
#ifndef SPKV_CALIBRATION_TRIAL_SET_H
#define SPKV_CALIBRATION_TRIAL_SET_H

#include "calibration/score_map.h"

enum { LEAST_IMPOSTORS = 1000 };

typedef struct {
    double impostors, above;
    double oddness; /* above 0 if its trials share an odd channel */
} group_tally;

typedef struct {
    float value;
    uint32_t group;
} ranked_trial;

typedef struct {
    const labelled_trial *trials;
    size_t count, targets;
    group_tally *groups;
    uint32_t group_count;
    ranked_trial *ranking; /* room for all */
} trial_set;

static inline bool is_plain_impostor(const trial_set *set, const labelled_trial *next) {
    return !next->is_target && set->groups[next->group].oddness <= 0;
}

/* Sets the map's usual oddness, and marks the groups that are well beyond it. Those stay out of the
 * regressions, which could only meet them by raising the threshold for everyone. */
void spkv_find_odd_groups(const trial_set *set, score_map *map);
/* For a map that has its margin: sets the thresholds, the cautions and the cost of oddness. */
void spkv_fit_thresholds(const trial_set *set, const score_map *prior, score_map *map);

#endif
