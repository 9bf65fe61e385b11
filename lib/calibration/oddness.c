#include "calibration/oddness.h"

#include <math.h>

#include "base/memory.h"
#include "calibration/cholesky.h"

/* With so much speech, the words move the mean about as far as voices and ordinary microphones. */
#define CHANCE_FRAMES 250.0

static speech_spread *make_spread(int first, int size) {
    speech_spread *spread = spkv_alloc(1, sizeof *spread + sizeof(double) * size * size);
    if (spread) *spread = (speech_spread){first, size};
    return spread;
}

speech_spread *spkv_spread_from(const float *centre, const float *root, int size) {
    speech_spread *spread = make_spread(0, size);
    for (int i = 0; spread && i < size; i++) spread->centre[i] = centre[i];
    for (int i = 0; spread && i < size * size; i++) spread->root[i] = root[i];
    return spread;
}

speech_spread *spkv_spread_of_mixture(const gmm *ubm, int first) {
    int size = ubm->dimension - first;
    speech_spread *spread = make_spread(first, size);
    if (!spread) return NULL;
    spkv_gmm_average(ubm, ubm->means, spread->centre);
    for (int w = 0; w < ubm->mixtures; w++) {
        double offsets[MAX_FILTERS], weight = ubm->weights[w];
        for (int i = 0; i < size; i++) {
            int value = w * ubm->dimension + first + i;
            offsets[i] = ubm->means[value] - spread->centre[first + i];
            spread->root[i * size + i] += weight * ubm->variances[value];
            for (int j = 0; j <= i; j++)
                spread->root[i * size + j] += weight * offsets[i] * offsets[j];
        }
    }
    spkv_cholesky(spread->root, size);
    return spread;
}

float spkv_oddness(const speech_spread *spread, const quality_sums *sums) {
    double offsets[MAX_FILTERS], frames = (double)MAX(sums->speech_frames, 1U), squares = 0;
    for (int i = 0, d = spread->first; i < spread->size; i++, d++)
        offsets[i] = sums->colours[d] / frames - spread->centre[d];
    spkv_solve_lower(spread->root, spread->size, offsets);
    for (int i = 0; i < spread->size; i++) squares += offsets[i] * offsets[i];
    /* This also turns the NaN of a degenerate model into the safest value. */
    return (float)fmin(sqrt(squares / spread->size / (1 + CHANCE_FRAMES / frames)), MAX_ODDNESS);
}
