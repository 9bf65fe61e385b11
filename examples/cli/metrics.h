/* Error rates of a set of trials. */
#ifndef METRICS_H
#define METRICS_H

#include "tool.h"

typedef struct {
    float score, llr; /* the score is minus infinity where there was none */
    uint32_t speaker; /* the claimed one */
    bool is_target, accepted;
} outcome;

enum { EER, MIN_DCF, CLLR, FALSE_ACCEPTS, FALSE_REJECTS, METRICS };

typedef struct {
    double value, low, high; /* the last two bound a 95 % interval */
} estimate;

/* One strategy under one condition. */
typedef struct {
    const char *strategy, *condition;
    outcome *outcomes;
    size_t count, targets;
    estimate metrics[METRICS];
} experiment;

/* Sorts the outcomes by rising score, and fills in the rest. Trials of one speaker are not
 * independent, so the intervals come from resampling whole speakers. */
void measure(experiment *run, size_t speakers);

#endif
