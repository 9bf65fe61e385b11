/* Setting up the transform for a rate and a frame. */
#ifndef SPKV_FRONTEND_SPECTRUM_H
#define SPKV_FRONTEND_SPECTRUM_H

#include "kernels/kernels.h"

/* `cosine` is 0.46 for a Hamming window and 0.5 for Hann. The window is scaled so that the bins up
 * to half the rate sum to the frame's mean square. False if memory is short. */
bool spkv_spectrum_init(spectrum_plan *plan, const kernel_set *kernels, int rate, double frame_ms,
                        double cosine, double top_hz);
/* A given window and size, which must be even and have small factors. The frames keep their means.
 * If the plan then has a `library`, only the portable kernel can run it. */
bool spkv_spectrum_init_exactly(spectrum_plan *plan, const kernel_set *kernels,
                                const float *weights, int window, int size);
void spkv_spectrum_free(spectrum_plan *plan);

/* KissFFT allocates on every call for a size with a prime factor above 5. */
bool spkv_has_small_factors(int n);

#endif
