/* From a score and the quality of both sides to a decision and a likelihood ratio. */
#ifndef SPKV_CALIBRATION_SCORE_MAP_H
#define SPKV_CALIBRATION_SCORE_MAP_H

#include "frontend/quality.h"

enum { QUALITY_TERMS = 20, RATE_STEPS_PER_DECADE = 4, MAX_RATE_STEPS = 28 };

/* Where impostors' scores depend on particulars that no trials cover. */
enum {
    HAZARD_PHRASE,    /* which pass phrase */
    HAZARD_BANDWIDTH, /* which line stands on one side alone */
    HAZARD_BRIEF,     /* which few sounds meet a long enrolment */
    HAZARD_ROOM,      /* which room both sides share */
    HAZARDS
};

typedef struct {
    speech_quality speech;
    float variety;
} enrolled_quality;

/* Each array weighs the quality terms. The margin of a score is 0 where a tenth of impostors of
 * that quality reach it, and 1 where a hundredth do. */
typedef struct {
    float origin[QUALITY_TERMS], unit[QUALITY_TERMS];
    float llr_offset[QUALITY_TERMS], llr_slope[QUALITY_TERMS];
    /* Shared oddness beyond the usual takes so much from the score, for each unit. */
    float oddness_cost, usual_oddness[2]; /* of wideband and of narrowband audio */
    float cautions[HAZARDS]; /* each is added to a threshold, as far as its hazard is there */
    /* Threshold i is the margin that impostors reach at a rate of 10^(-(i + 1) / 4). */
    float thresholds[MAX_RATE_STEPS];
    uint32_t threshold_count;
} score_map;

typedef struct {
    float score;
    speech_quality test;
    enrolled_quality enrolled;
    float cohort_cosine; /* the mean for both sides' nearest in the cohort; 0 without one */
} trial;

typedef struct {
    trial trial;
    uint32_t group;
    bool is_target;
} labelled_trial;

/* High where both sides may have come through the same unusual microphone or room. */
static inline float shared_oddness(const trial *attempt) {
    return attempt->test.oddness * attempt->enrolled.speech.oddness;
}

/* What that is for ordinary recordings of the trial's bandwidth. */
float spkv_usual_oddness(const score_map *map, const trial *attempt);
/* From 0 to 1. */
double spkv_hazard(const trial *attempt, int hazard);
/* Also yields the trial's quality terms. */
double spkv_map_margin(const score_map *map, const trial *attempt, double terms[QUALITY_TERMS]);
/* Less what its oddness and its hazards cost: this is what must pass a threshold. */
double spkv_map_cautious_margin(const score_map *map, const trial *attempt);
double spkv_map_llr(const score_map *map, const trial *attempt);
/* The rate that `thresholds[step]` is for. */
double spkv_rate_at(uint32_t step);
double spkv_map_strictest_rate(const score_map *map);
/* Infinite for a rate below the strictest. */
double spkv_map_threshold(const score_map *map, double rate);
bool spkv_map_accepts(const score_map *map, const trial *attempt, double rate);

/* `prior` can be NULL. The map keeps to it wherever the trials say little. */
spkv_status spkv_map_fit(const labelled_trial *trials, size_t count, uint32_t groups,
                         const score_map *prior, score_map *map, spkv_error *error);

#endif
