/* Fitting a score map to labelled trials. */
#ifndef SPKV_CALIBRATION_FIT_H
#define SPKV_CALIBRATION_FIT_H

#include "calibration/score_map.h"

typedef struct {
    double owners, impostors;
    double owner_weight, impostor_weight; /* of one trial; each kind sums to 1 over all groups */
    double emphasis, passed;              /* while the weights are fitted */
} group_tally;

/* A session's trials lie together. */
typedef struct {
    const labelled_trial *trials;
    size_t count;
    uint32_t group_count, speaker_count;
    group_tally *groups; /* made by spkv_map_fit */
} trial_set;

static inline double weight_of(const trial_set *set, const labelled_trial *next) {
    const group_tally *group = &set->groups[next->group];
    return is_owner(next) ? group->owner_weight : group->impostor_weight;
}

/* `prior` can be NULL. The map keeps to it wherever the trials say little. */
spkv_status spkv_map_fit(trial_set set, const score_map *prior, score_map *map, spkv_error *error);

/* Its parts, in order. The last needs speakers enough to vouch for a rate. */
void spkv_fit_weights(const trial_set *set, const score_map *prior, score_map *map);
spkv_status spkv_fit_thresholds(const trial_set *set, score_map *map, spkv_error *error);

#endif
