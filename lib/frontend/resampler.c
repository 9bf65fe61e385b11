#include "frontend/resampler.h"

#include <math.h>

#include "base/memory.h"

enum {
    ZERO_CROSSINGS = 32, /* on each side */
    TIME_STEPS = 640,    /* in an output sample, between which odd ratios interpolate */
    PARTS = 16           /* independent sums, which the compiler can put in vectors */
};

/* Of the lower rate's Nyquist frequency. */
#define CUTOFF 0.99

static int common_divisor(int a, int b) {
    while (b) {
        int rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Under a Blackman window. `distance` is in input samples. */
static float windowed_sinc(double distance, double bandwidth, int taps) {
    double cosine = cos(2 * M_PI * distance / taps), angle = M_PI * distance * bandwidth;
    double window = 0.34 + 0.5 * cosine + 0.16 * cosine * cosine;
    return (float)(window * bandwidth * (angle == 0 ? 1 : sin(angle) / angle));
}

bool spkv_resampler_init(resampler *filter, int from_rate, int to_rate) {
    int divisor = common_divisor(from_rate, to_rate);
    double ratio = fmin((double)to_rate / from_rate, 1);
    *filter = (resampler){.from = from_rate / divisor, .to = to_rate / divisor};
    filter->taps = ROUND_UP((int)(2 * ZERO_CROSSINGS / ratio), PARTS);
    filter->phases = MIN(filter->to, (int)(TIME_STEPS * ratio));
    float *next = filter->weights =
        spkv_alloc((size_t)(filter->phases + 1) * filter->taps, sizeof *next);
    int before = filter->taps / 2 - 1;
    for (int phase = 0; next && phase <= filter->phases; phase++)
        for (int tap = 0; tap < filter->taps; tap++)
            *next++ = windowed_sinc(tap - before - (double)phase / filter->phases, CUTOFF * ratio,
                                    filter->taps);
    return filter->weights != NULL;
}

static float inner_product(const float *restrict a, const float *restrict b, int count) {
    float parts[PARTS] = {0};
    for (const float *end = a + count; a < end; a += PARTS, b += PARTS)
        for (int i = 0; i < PARTS; i++) parts[i] += a[i] * b[i];
    for (int half = PARTS / 2; half; half /= 2)
        for (int i = 0; i < half; i++) parts[i] += parts[half + i];
    return parts[0];
}

void spkv_resample(const resampler *filter, const float *samples, uint64_t origin, uint64_t first,
                   int count, float *out) {
    uint64_t start = first * (uint64_t)filter->from;
    int whole = (int)((int64_t)(start / (uint64_t)filter->to) - (int64_t)origin);
    int fraction = (int)(start % (uint64_t)filter->to);
    for (int n = 0; n < count; n++) {
        const float *around = samples + whole - (filter->taps / 2 - 1);
        int phase = fraction * filter->phases / filter->to;
        int rest = fraction * filter->phases % filter->to;
        const float *weights = filter->weights + phase * filter->taps;
        out[n] = inner_product(around, weights, filter->taps);
        if (rest) {
            float next = inner_product(around, weights + filter->taps, filter->taps);
            out[n] += (next - out[n]) * (float)rest / (float)filter->to;
        }
        fraction += filter->from;
        whole += fraction / filter->to;
        fraction %= filter->to;
    }
}
