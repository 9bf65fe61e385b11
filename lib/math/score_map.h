/* From a score and the quality of both sides to a decision and a likelihood ratio. */
#ifndef SPKV_MATH_SCORE_MAP_H
#define SPKV_MATH_SCORE_MAP_H

#include "features/quality.h"

enum { QUALITY_TERMS = 14, RATE_STEPS_PER_DECADE = 4, MAX_RATE_STEPS = 28 };

typedef struct {
    speech_quality speech;
    float variety;
} enrolled_quality;

/* Each array weighs the quality terms. The margin of a score is 0 where a tenth of impostors of
 * that quality reach it, and 1 where a hundredth do. */
typedef struct {
    float origin[QUALITY_TERMS], unit[QUALITY_TERMS];
    float llr_offset[QUALITY_TERMS], llr_slope[QUALITY_TERMS];
    /* Threshold i is the margin that impostors reach at a rate of 10^(-(i + 1) / 4). */
    float thresholds[MAX_RATE_STEPS];
    uint32_t threshold_count;
} score_map;

typedef struct {
    float score;
    speech_quality test;
    enrolled_quality enrolled;
} trial;

typedef struct {
    trial trial;
    uint32_t group;
    bool is_target;
} labelled_trial;

void spkv_quality_terms(const trial *attempt, double terms[QUALITY_TERMS]);
double spkv_map_margin(const score_map *map, const trial *attempt);
double spkv_map_llr(const score_map *map, const trial *attempt);
double spkv_map_strictest_rate(const score_map *map);
/* Infinite for a rate below the strictest. */
double spkv_map_threshold(const score_map *map, double rate);

/* `prior` can be NULL. The map keeps to it wherever the trials say little. */
spkv_status spkv_map_fit(const labelled_trial *trials, size_t count, uint32_t groups,
                         const score_map *prior, score_map *map, spkv_error *error);

#endif
