/* How far a recording's long-term spectrum lies from that of other speech. Two recordings that are
 * off centre in the same way, as through one microphone, score alike whoever speaks. */
#ifndef SPKV_CALIBRATION_ODDNESS_H
#define SPKV_CALIBRATION_ODDNESS_H

#include "frontend/quality.h"
#include "gmm/gmm.h"

/* One Gaussian over the mean colours of a recording, from `first` on. */
typedef struct {
    int first, size;
    float centre[MAX_FILTERS];
    double root[]; /* the Cholesky factor of the covariance */
} speech_spread;

/* These return NULL without memory. Free the result with spkv_free. */
speech_spread *spkv_spread_of_mixture(const gmm *ubm, int first);
speech_spread *spkv_spread_from(const float *centre, const float *root, int size);
/* The Mahalanobis distance for each dimension, which discounts what other words would explain. */
float spkv_oddness(const speech_spread *spread, const quality_sums *sums);

#endif
