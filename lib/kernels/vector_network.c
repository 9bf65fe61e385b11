/* 8-bit products, with one output channel in each lane. */
#include "platform/vector.h"

enum {
    WIDEST = ACCUMULATORS / 4 >= 4 ? 4 : 2, /* vectors of outputs in a tile */
    TALLEST = 12,                  /* times in a tile; their addresses fill the registers */
    GROUP_BYTES = 4 * CHANNEL_STEP /* one packed group of four inputs */
};

/* `height` times from `time` on, by `width` vectors of channels from `channel` on. */
INLINE void convolve_tile(const convolution *layer, const uint8_t *in, uint8_t *out, int channel,
                          int width, int height) {
    ints sums[TALLEST][WIDEST];
    const int8_t *weights[WIDEST];
    UNROLLED (v, width) {
        size_t output = (size_t)channel + (size_t)v * LANES;
        weights[v] = layer->weights + packed_index(output, 0, layer->taps * layer->run);
        UNROLLED (t, height) sums[t][v] = (ints){0};
    }
    ptrdiff_t step = layer->in_time_stride, group = 0;
    for (int tap = 0; tap < layer->taps; tap++) {
        const uint8_t *x = in + tap * layer->tap_stride, *end = x + layer->run;
        do {
            ints w[WIDEST];
            UNROLLED (v, width) w[v] = *(const ints *)(weights[v] + group);
            UNROLLED (t, height) {
                ints inputs = splat_four_bytes(x + t * step);
                UNROLLED (v, width) sums[t][v] = add_products(sums[t][v], inputs, w[v]);
            }
            group += GROUP_BYTES;
        } while ((x += 4) < end);
    }
    const float *skip_scales = layer->skip_scales;
    const uint8_t *skipped = in + layer->skip_offset;
    ptrdiff_t out_step = layer->out_time_stride;
    UNROLLED (v, width) {
        int c = channel + v * LANES;
        floats scale = AT(layer->scales + c), bias = AT(layer->biases + c) + 0.5F;
        UNROLLED (t, height) {
            floats y = to_floats(sums[t][v]) * scale + bias;
            if (skip_scales)
                y += to_floats(load_bytes(skipped + t * step + c)) * AT(skip_scales + c);
            y = minimum(maximum(y, splat(0)), splat(ACTIVATION_MAX));
            store_bytes(out + t * out_step + c, __builtin_convertvector(y, ints));
        }
    }
}

INLINE void convolve_times(const convolution *layer, const uint8_t *in, uint8_t *out, int channel,
                           int width, int height) {
    for (int next = 0; next < layer->times; next += height) {
        int t = MIN(next, layer->times - height); /* the last tile overlaps its neighbour */
        for (int f = 0; f < layer->bands; f++)
            convolve_tile(layer, in + t * layer->in_time_stride + f * layer->in_band_stride,
                          out + t * layer->out_time_stride + f * layer->outputs, channel, width,
                          height);
    }
}

void KERNEL(convolve)(const convolution *layer, const uint8_t *in, uint8_t *out) {
    /* Channels go outermost, so that their weights stay in the nearest cache. */
    for (int channel = 0, width; channel < layer->outputs; channel += width * LANES) {
        int left = (layer->outputs - channel) / LANES;
        width = left >= WIDEST ? WIDEST : MIN(left, 2);
        if (layer->times < TALLEST) convolve_times(layer, in, out, channel, width = 1, 1);
        else if (width == WIDEST)
            convolve_times(layer, in, out, channel, WIDEST, ACCUMULATORS / WIDEST);
        else if (width == 2) convolve_times(layer, in, out, channel, 2, MIN(ACCUMULATORS / 2, 8));
        else convolve_times(layer, in, out, channel, 1, 8);
    }
}

void KERNEL(pool)(const uint8_t *values, const uint8_t *logits, float logit_scale, int times,
                  int channels, float *sums) {
    for (int c = 0; c < channels; c += LANES) {
        floats total = {0}, first = {0}, second = {0};
        for (int i = c; i < times * channels; i += channels) {
            floats weight = power_of_two(to_floats(load_bytes(logits + i)) * logit_scale);
            floats value = to_floats(load_bytes(values + i));
            total += weight;
            first += weight * value;
            second += weight * value * value;
        }
        AT(sums + c) += total;
        AT(sums + channels + c) += first;
        AT(sums + 2 * channels + c) += second;
    }
}

void KERNEL(dot)(const int8_t *packed, size_t count, int dimension, const uint8_t *vector,
                 float *products) {
    enum { PARTS = CHANNEL_STEP / LANES, READ_AHEAD = 4096 };
    for (size_t first = 0; first < count; first += CHANNEL_STEP) {
        ints sums[PARTS] = {0};
        for (int i = 0; i < dimension; i += 4, packed += GROUP_BYTES) {
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address may be past the array */
            __builtin_prefetch((const void *)((uintptr_t)packed + READ_AHEAD));
            ints inputs = splat_four_bytes(vector + i);
            UNROLLED (p, PARTS) sums[p] = add_products(sums[p], inputs, ((const ints *)packed)[p]);
        }
        UNROLLED (p, PARTS) AT(products + first + p * LANES) = to_floats(sums[p]);
    }
}
