#include "network/equaliser.h"

#include <math.h>

#include "base/memory.h"
#include "network/network_input.h"

enum {
    FRAME_STRIDE = 3, /* neighbouring frames overlap, and add little */
    PLACES = 5        /* at which the range is taken */
};

/* How far the smoothed spectrum ranges from a tenth to seven tenths of the filters, which is 200 to
 * 3400 Hz. Few words reach the first, and from the second on it is made quite flat. */
#define NATURAL_DB 26.0F
#define CHANNEL_DB 42.0F
/* Of the filters, on each side. Formants are narrower, and so they stay. */
#define SMOOTHING_REACH 0.3F
/* Below the greatest amplitude, where 16-bit audio has nothing left. */
#define LEAST_AMPLITUDE 1e-4F

/* The height at `centre` of a line that is fitted to the filters around it. */
static float smoothed_at(const float *decibels, int filters, float centre) {
    float weights = 1e-9F, x = 0, y = 0, xx = 0, xy = 0;
    for (int f = 0; f < filters; f++) {
        float distance = ((float)f - centre) / (SMOOTHING_REACH * (float)filters);
        float nearness = MAX(1 - distance * distance, 0.0F), weight = nearness * nearness;
        weights += weight;
        x += weight * distance;
        y += weight * decibels[f];
        xx += weight * distance * distance;
        xy += weight * distance * decibels[f];
    }
    float slope = (weights * xy - x * y) / MAX(weights * xx - x * x, 1e-9F);
    return (y - slope * x) / weights;
}

/* Returns how many filters hear anything: those above half the sample rate show no tilt. */
static int long_term_spectrum(const float *powers, int frames, int filters, float *decibels) {
    float amplitudes[MAX_INPUT_FILTERS] = {0}, greatest = 1e-15F;
    for (int t = 0; t < frames; t += FRAME_STRIDE)
        for (int f = 0; f < filters; f++) amplitudes[f] += sqrtf(powers[t * filters + f]);
    int heard = 0;
    for (int f = 0; f < filters; f++) {
        greatest = MAX(greatest, amplitudes[f]);
        if (amplitudes[f] > 0) heard = f + 1;
    }
    for (int f = 0; f < heard; f++)
        decibels[f] = 20 * log10f(MAX(amplitudes[f] / greatest, LEAST_AMPLITUDE));
    return heard;
}

bool spkv_equalise(const float *powers, int frames, int filters, float *gains) {
    float decibels[MAX_INPUT_FILTERS] = {0};
    int heard = long_term_spectrum(powers, frames, filters, decibels);
    float lowest = INFINITY, highest = -INFINITY;
    for (int i = 0; i < PLACES; i++) {
        float place = (0.1F + 0.6F * (float)i / (PLACES - 1)) * (float)filters;
        float height = smoothed_at(decibels, heard, MIN(place, (float)heard));
        lowest = MIN(lowest, height);
        highest = MAX(highest, height);
    }
    float share = (highest - lowest - NATURAL_DB) / (CHANNEL_DB - NATURAL_DB);
    if (!(share > 0)) return false;
    for (int f = 0; f < filters; f++) {
        float excess = f < heard ? MIN(share, 1.0F) * smoothed_at(decibels, heard, (float)f) : 0;
        gains[f] = powf(10, -excess / 10);
    }
    return true;
}
