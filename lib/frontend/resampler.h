/* Any stretch of audio at another rate, by a windowed sinc. It keeps no state, so a result cannot
 * depend on how the audio was cut. */
#ifndef SPKV_FRONTEND_RESAMPLER_H
#define SPKV_FRONTEND_RESAMPLER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int from, to; /* the rates, in lowest terms */
    int taps, phases;
    float *weights; /* [phases + 1][taps] */
} resampler;

/* False if memory is short. */
bool spkv_resampler_init(resampler *filter, int from_rate, int to_rate);
/* Makes `count` samples from number `first` on. samples[0] is number `origin` of the input, which
 * is read for taps / 2 on each side of the stretch. */
void spkv_resample(const resampler *filter, const float *samples, uint64_t origin, uint64_t first,
                   int count, float *out);

#endif
