/* Mel powers to the network's input, which depends on neither the gain nor the amount of silence.
 */
#include "network/network_input.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "network/equaliser.h"

#define FLOOR 2e-4F      /* of the level's power */
#define LOUD_ENOUGH 0.3F /* of the level's amplitude, for a frame to count in full */

static inline uint32_t to_byte(float value) {
    float scaled = value * 32 + (INPUT_ZERO + 0.5F);
    return (uint32_t)(int32_t)MIN(MAX(scaled, 0.0F), (float)ACTIVATION_MAX);
}

/* Returns the typical amplitude of the loud frames, and gives each frame its share of statistics.
 */
static float weigh_frames(const float *powers, int frames, int filters, float *weights) {
    float sum = 1e-20F, squares = 0, total = 1e-20F;
    for (int t = 0; t < frames; t++) {
        float parts[4] = {0};
        for (int f = 0; f < filters; f += 4)
            for (int i = 0; i < 4; i++) parts[i] += sqrtf(powers[t * filters + f + i]);
        weights[t] = (parts[0] + parts[1] + parts[2] + parts[3]) / (float)filters;
        sum += weights[t];
        squares += weights[t] * weights[t];
    }
    float level = squares / sum;
    for (int t = 0; t < frames; t++) {
        float loudness = MIN(weights[t] / (LOUD_ENOUGH * level + 1e-20F), 1.0F);
        total += weights[t] = loudness * loudness;
    }
    for (int t = 0; t < frames; t++) weights[t] /= total;
    return level;
}

void spkv_network_input(const kernel_set *kernels, const float *powers, int frames, int filters,
                        bool as_recorded, uint8_t *out, int stride, float *work) {
    float *logs = work, *restrict means = logs + frames * filters;
    float *restrict squares = means + filters, *restrict weights = squares + filters;
    float gains[MAX_INPUT_FILTERS];
    if (!as_recorded && spkv_equalise(powers, frames, filters, gains)) {
        for (int t = 0; t < frames; t++)
            for (int f = 0; f < filters; f++)
                logs[t * filters + f] = powers[t * filters + f] * gains[f];
        powers = logs;
    }
    float level = weigh_frames(powers, frames, filters, weights);
    float gain = 1 / (level * level + 1e-20F);
    for (int i = 0; i < frames * filters; i++) logs[i] = powers[i] * gain + FLOOR;
    kernels->log(logs, (size_t)frames * filters);
    memset(means, 0, sizeof *means * 2 * filters);
    for (int t = 0; t < frames; t++)
        for (int f = 0; f < filters; f++) {
            float weighted = weights[t] * logs[t * filters + f];
            means[f] += weighted;
            squares[f] += weighted * logs[t * filters + f];
        }
    uint32_t constant_planes[MAX_INPUT_FILTERS];
    for (int f = 0; f < filters; f++) {
        float spread = sqrtf(MAX(squares[f] - means[f] * means[f], 0.0F));
        constant_planes[f] = to_byte(means[f] * 0.15F) << 16 | to_byte(spread * 0.5F - 1) << 24;
    }
    for (int t = 0; t + 1 < frames; t += 2, out += stride) {
        const float *even = logs + t * filters, *odd = even + filters;
        uint32_t *restrict cells = (uint32_t *)out;
        for (int f = 0; f < filters; f++)
            cells[f] = to_byte((even[f] - means[f]) * 0.3F) |
                       to_byte((odd[f] - means[f]) * 0.3F) << 8 | constant_planes[f];
    }
}
