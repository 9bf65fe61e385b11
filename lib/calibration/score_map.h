/* From a trial to a log-likelihood ratio, and the thresholds on that ratio. */
#ifndef SPKV_CALIBRATION_SCORE_MAP_H
#define SPKV_CALIBRATION_SCORE_MAP_H

#include "calibration/trial.h"

/* The level that a score must rise above is a weighted sum of these, and the log of the slope is
 * one of the first SLOPE_TERMS. Version 2 of the calibration format fixes their meaning. */
enum {
    TERM_ONE,
    TERM_BRIEF_TEST,
    TERM_NOISY_TEST,
    TERM_BRIEF_ENROLMENT,
    TERM_NOISY_ENROLMENT,
    TERM_BRIEF_TAKES,
    /* The rest are in the units of a score. */
    TERM_NEARNESS,
    TERM_TYPICALITY,
    TERM_DEVIATION,
    /* Guards have no negative weight, so that audio stranger than the trials' meets caution. */
    TERM_FOIL_SCORE,
    TERM_NEARNESS_EXCESS,
    TERM_TYPICALITY_SHORTFALL,
    TERMS,
    FIRST_SCORE_TERM = TERM_NEARNESS,
    FIRST_GUARD = TERM_FOIL_SCORE,
    SLOPE_TERMS = TERM_NEARNESS_EXCESS
};

enum { RATE_STEPS_PER_DECADE = 4, MAX_RATE_STEPS = 28 };

typedef struct {
    float offset, level[TERMS], log_slope[SLOPE_TERMS];
    float usual_nearness, usual_typicality; /* where the excess and the shortfall begin */
    /* Beyond these, audio is unlike any that the calibration saw. */
    float most_nearness, least_typicality, least_voicing;
    float least_take_seconds; /* shorter takes may be a pass phrase, and it saw none */
    /* The rest are ratios. */
    float reject_below, other_voice_below;
    float usual_peer_level;
    /* Threshold i is what impostors reach at a rate of 10^(-(i + 1) / 4). Beyond the last, each
     * such step adds `threshold_step`. */
    float thresholds[MAX_RATE_STEPS], threshold_step;
    uint32_t threshold_count;
    uint32_t offered_steps; /* how many of the rates a caller may ask for */
} score_map;

void spkv_map_terms(const score_map *map, const trial *attempt, float terms[TERMS]);
/* It rises with the score, whatever the weights. */
double spkv_map_llr(const score_map *map, const trial *attempt);
bool spkv_map_knows_side(const score_map *map, const trial_side *side);
/* False for takes that may be a pass phrase, if the calibration saw none. */
bool spkv_map_knows_takes(const score_map *map, const trial *attempt);
/* Whether the enrolled side and the foil are within what the calibration saw. */
bool spkv_map_knows_enrolment(const score_map *map, const trial *attempt);

/* The rate that `thresholds[step]` is for. */
double spkv_rate_at(uint32_t step);
double spkv_map_strictest_rate(const score_map *map);
double spkv_map_threshold(const score_map *map, double rate);

#endif
