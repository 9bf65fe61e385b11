/* The built-in network's input: four planes of levels for each pair of frames. */
#ifndef SPKV_NETWORK_NETWORK_INPUT_H
#define SPKV_NETWORK_NETWORK_INPUT_H

#include "kernels/kernels.h"

enum {
    INPUT_PLANES = 4,
    FRAMES_IN_PLANES = 2,
    MAX_INPUT_FILTERS = 128,
    INPUT_ZERO = 64 /* inputs are signed, and this byte stands for 0 */
};

/* Writes frames / 2 rows of [filters][INPUT_PLANES] bytes, `stride` apart. `work` holds
 * input_work_floats(). Unless it is `as_recorded`, a steep tilt is equalised. */
void spkv_network_input(const kernel_set *kernels, const float *powers, int frames, int filters,
                        bool as_recorded, uint8_t *out, int stride, float *work);

static inline size_t input_work_floats(int frames, int filters) {
    return (size_t)(frames + 2) * (size_t)(filters + 1);
}

#endif
