#include "gmm/colour.h"

#include <math.h>

#include "base/cholesky.h"

#define MOST_DEVIATIONS 100.0
/* Over so many frames, the sounds that were spoken move a mean as much as the microphone does. */
#define BRIEF_FRAMES 120.0

colour_space *spkv_colour_space(const gmm *ubm, int first) {
    int size = ubm->dimension - first;
    colour_space *space = spkv_alloc(1, sizeof *space + sizeof(double) * size * size);
    if (!space) return NULL;
    *space = (colour_space){first, size};
    spkv_gmm_average(ubm, ubm->means, space->centre);
    for (int w = 0; w < ubm->mixtures; w++) {
        double offsets[MAX_FILTERS], weight = ubm->weights[w];
        for (int i = 0; i < size; i++) {
            int value = w * ubm->dimension + first + i;
            offsets[i] = ubm->means[value] - space->centre[first + i];
            space->root[i * size + i] += weight * ubm->variances[value];
            for (int j = 0; j <= i; j++)
                space->root[i * size + j] += weight * offsets[i] * offsets[j];
        }
    }
    spkv_cholesky(space->root, size);
    return space;
}

void spkv_colour(const colour_space *space, const double *sums, double frames, float *colour) {
    double offsets[MAX_FILTERS], trust = 1 / sqrt(1 + BRIEF_FRAMES / frames);
    for (int i = 0, d = space->first; i < space->size; i++, d++)
        offsets[i] = trust * (sums[d] / frames - space->centre[d]);
    spkv_solve_lower(space->root, space->size, offsets);
    /* This also turns the NaN of a degenerate model into a value that no calibration knows. */
    for (int i = 0; i < space->size; i++)
        colour[i] = (float)fmax(fmin(offsets[i], MOST_DEVIATIONS), -MOST_DEVIATIONS);
}
