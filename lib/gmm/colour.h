/* A recording's colour: how its mean features differ from the UBM's, in the UBM's deviations. Two
 * recordings of one colour, as through one microphone, score alike whoever speaks. */
#ifndef SPKV_GMM_COLOUR_H
#define SPKV_GMM_COLOUR_H

#include "frontend/settings.h"
#include "gmm/gmm.h"

/* One Gaussian over the features from `first` on. */
typedef struct {
    int first, size;
    float centre[MAX_FILTERS];
    double root[]; /* the Cholesky factor of the covariance */
} colour_space;

/* NULL if memory is short. Free it with spkv_free. */
colour_space *spkv_colour_space(const gmm *ubm, int first);
/* Writes `size` values, from the sums of the features over so many frames. */
void spkv_colour(const colour_space *space, const double *sums, double frames, float *colour);

#endif
