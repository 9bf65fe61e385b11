/* All that a decision knows of one comparison. */
#ifndef SPKV_CALIBRATION_TRIAL_H
#define SPKV_CALIBRATION_TRIAL_H

#include "base/error.h"
#include "base/memory.h"

typedef struct {
    float seconds, snr_db;
    float voicing;
    /* How like other speech it is: the mean cosine of its nearest in the cohort or, for a
     * mixture, the negated length of its colour. */
    float typicality;
    float deviation; /* of those cosines or, for a mixture, a take's score against itself */
} trial_side;

/* A foil is a take with its frequency axis scaled under the same long-term spectrum: an impostor
 * who shares the owner's channel and words. */
typedef struct {
    float score;      /* the strategy's own */
    float foil_score; /* against the other side or, for a mixture, the colours' product */
    float nearness;   /* the foil's score against its own side */
    float take_seconds;
    trial_side test, enrolled;
} trial;

typedef struct {
    trial trial;
    uint32_t group, session;
    uint32_t claimed, speaker; /* numbered from 0 */
} labelled_trial;

static inline bool is_owner(const labelled_trial *next) { return next->claimed == next->speaker; }

#endif
