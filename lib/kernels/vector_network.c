/* 8-bit products, with one output channel in each lane. */
#include "kernels/vector.h"

enum {
    WIDEST = MAX(ACCUMULATORS / 4 >= 4 ? 4 : 2, STEP_PARTS), /* vectors of outputs in a tile */
    TALLEST = 8,                   /* positions in a tile; their addresses fill the registers */
    CHUNK = 240,                   /* positions that all channels visit before the next do */
    GROUP_BYTES = 4 * CHANNEL_STEP /* one packed group of four inputs */
};

typedef enum { TO_BYTES, TO_FLOATS, TO_FLOATS_NARROWLY } variant;

/* One time and band. */
typedef struct {
    const uint8_t *in;
    int out, addend;
    row_scale row;
} position;

/* `height` positions, by `width` vectors of channels from `channel` on. */
typedef struct {
    const position *positions;
    int channel, width, height;
} tile;

typedef ints tile_sums[TALLEST][WIDEST];

INLINE ints weights_at(const convolution *layer, const int8_t *group, int vector) {
    return *(const ints *)(group +
                           packed_index((size_t)vector * LANES, 0, layer->taps * layer->run));
}

INLINE void sum_tile(const convolution *layer, tile part, const int8_t *group, tile_sums sums) {
    const uint8_t *in[TALLEST];
    UNROLLED (p, part.height) in[p] = part.positions[p].in;
    for (int tap = 0; tap < layer->taps; tap++) {
        ptrdiff_t i = tap * layer->tap_stride, end = i + layer->run;
        do {
            ints w[WIDEST];
            UNROLLED (v, part.width) w[v] = weights_at(layer, group, v);
            UNROLLED (p, part.height) {
                ints inputs = splat_four_bytes(in[p] + i);
                UNROLLED (v, part.width) sums[p][v] = add_products(sums[p][v], inputs, w[v]);
            }
            group += GROUP_BYTES;
        } while ((i += 4) < end);
    }
}

#ifdef HAS_NARROW_SUMS
INLINE void sum_tile_narrowly(const convolution *layer, tile part, const int8_t *group,
                              tile_sums sums) {
    const uint8_t *in[TALLEST];
    UNROLLED (p, part.height) in[p] = part.positions[p].in;
    for (int tap = 0; tap < layer->taps; tap++) {
        ptrdiff_t i = tap * layer->tap_stride, end = i + layer->run;
        do {
            tile_sums narrow;
            UNROLLED (step, NARROW_RUN / 4) {
                ints w[WIDEST];
                UNROLLED (v, part.width) w[v] = weights_at(layer, group, v);
                UNROLLED (p, part.height) {
                    ints inputs = splat_four_bytes(in[p] + i + 4 * step);
                    UNROLLED (v, part.width) {
                        ints products = narrow_products(inputs, w[v]);
                        narrow[p][v] = step ? add_narrow(narrow[p][v], products) : products;
                    }
                }
                group += GROUP_BYTES;
            }
            UNROLLED (p, part.height)
                UNROLLED (v, part.width) sums[p][v] += widen(narrow[p][v]);
        } while ((i += NARROW_RUN) < end);
    }
}
#endif

INLINE void finish_bytes(const convolution *layer, tile part, tile_sums sums, uint8_t *out) {
    const float *skip_scales = layer->skip_scales;
    ptrdiff_t skip_offset = layer->skip_offset;
    UNROLLED (step, part.width / STEP_PARTS) {
        int first = part.channel + step * CHANNEL_STEP;
        floats scales[STEP_PARTS], biases[STEP_PARTS], y[STEP_PARTS];
        UNROLLED (v, STEP_PARTS) {
            scales[v] = AT(layer->scales + first + v * LANES);
            biases[v] = AT(layer->biases + first + v * LANES) + 0.5F;
        }
        UNROLLED (p, part.height) {
            const position *at = &part.positions[p];
            UNROLLED (v, STEP_PARTS) {
                int c = first + v * LANES;
                y[v] = to_floats(sums[p][step * STEP_PARTS + v]) * scales[v] + biases[v];
                if (skip_scales)
                    y[v] += to_floats(load_bytes(at->in + skip_offset + c)) * AT(skip_scales + c);
            }
            store_levels(out + at->out + first, y);
        }
    }
}

INLINE void finish_floats(const convolution *layer, tile part, tile_sums sums, float *out) {
    const float *addend = layer->addend;
    floats floor = splat(layer->floor);
    UNROLLED (v, part.width) {
        int c = part.channel + v * LANES;
        floats scale = AT(layer->scales + c), bias = AT(layer->biases + c);
        floats total = AT(layer->totals + c);
        UNROLLED (p, part.height) {
            const position *at = &part.positions[p];
            floats sum = to_floats(sums[p][v]) - at->row.zero * total;
            floats y = sum * (at->row.step * scale) + bias;
            if (addend) y += AT(addend + at->addend + c);
            AT(out + at->out + c) = maximum(y, floor);
        }
    }
}

#ifdef HAS_WIDE_WEIGHTS
enum { MOST_WIDE_INPUTS = 1024 }; /* 32 KB of stack, and of the nearest cache */

/* For one CHANNEL_STEP of outputs, which is all that a tile has here. */
INLINE void convolve_column_widely(const convolution *layer, variant kind,
                                   const position *positions, int count, int channel,
                                   const int8_t *weights, void *out) {
    wide_weights wide[MOST_WIDE_INPUTS / 4 * STEP_PARTS];
    for (int i = 0; i < layer->taps * layer->run / 4 * STEP_PARTS; i++)
        wide[i] = widen_weights(((const ints *)weights)[i]);
    for (const position *at = positions; at < positions + count; at++) {
        tile_sums sums;
        UNROLLED (v, STEP_PARTS) sums[0][v] = (ints){0};
        const wide_weights *w = wide;
        for (int tap = 0; tap < layer->taps; tap++) {
            const uint8_t *in = at->in + tap * layer->tap_stride, *end = in + layer->run;
            do {
                ints inputs = splat_four_bytes(in);
                UNROLLED (v, STEP_PARTS) sums[0][v] += wide_products(inputs, w[v]);
                w += STEP_PARTS;
            } while ((in += 4) < end);
        }
        tile part = {at, channel, STEP_PARTS, 1};
        if (kind == TO_BYTES) finish_bytes(layer, part, sums, out);
        else finish_floats(layer, part, sums, out);
    }
}
#endif

INLINE void convolve_column(const convolution *layer, variant kind, const position *positions,
                            int count, int channel, int width, void *out) {
    const int8_t *weights =
        layer->weights + packed_index((size_t)channel, 0, layer->taps * layer->run);
#ifdef HAS_WIDE_WEIGHTS
    if (layer->taps * layer->run <= MOST_WIDE_INPUTS) {
        convolve_column_widely(layer, kind, positions, count, channel, weights, out);
        return;
    }
#endif
    int height = MIN(ACCUMULATORS / width, TALLEST);
    for (int first = 0; first < count; first += height) {
        tile part = {positions + first, channel, width, height};
        tile_sums sums;
        UNROLLED (p, height)
            UNROLLED (v, width) sums[p][v] = (ints){0};
#ifdef HAS_NARROW_SUMS
        if (kind == TO_FLOATS_NARROWLY) sum_tile_narrowly(layer, part, weights, sums);
#endif
        if (kind != TO_FLOATS_NARROWLY) sum_tile(layer, part, weights, sums);
        if (kind == TO_BYTES) finish_bytes(layer, part, sums, out);
        else finish_floats(layer, part, sums, out);
    }
}

/* Fills the last tile by repeating the last position. */
INLINE void list_positions(const convolution *layer, variant kind, const uint8_t *in, int first,
                           int count, position *positions) {
    int time = first / layer->bands, band = first % layer->bands;
    for (int p = 0; p < count; p++) {
        position *at = &positions[p];
        at->in = in + time * layer->in_time_stride + band * layer->in_band_stride;
        at->out = time * layer->out_time_stride + band * layer->outputs;
        if (kind != TO_BYTES) {
            at->addend = time * layer->addend_stride + band * layer->outputs;
            at->row = layer->rows[time * layer->row_stride];
        }
        if (++band < layer->bands) continue;
        band = 0;
        time++;
    }
    for (int p = count; p < count + TALLEST; p++) positions[p] = positions[count - 1];
}

INLINE void convolve(const convolution *layer, variant kind, const uint8_t *in, void *out) {
    position positions[CHUNK + TALLEST];
    int total = layer->times * layer->bands;
    for (int first = 0; first < total; first += CHUNK) {
        int count = MIN(total - first, CHUNK), channel = 0;
        list_positions(layer, kind, in, first, count, positions);
        /* Positions go innermost, so that the channels' weights stay in the nearest cache. */
        for (; channel + WIDEST * LANES <= layer->outputs; channel += WIDEST * LANES)
            convolve_column(layer, kind, positions, count, channel, WIDEST, out);
        if (WIDEST * LANES == CHANNEL_STEP) continue; /* no channels can be left */
        for (; channel + 2 * LANES <= layer->outputs; channel += 2 * LANES)
            convolve_column(layer, kind, positions, count, channel, 2, out);
        if (channel < layer->outputs)
            convolve_column(layer, kind, positions, count, channel, 1, out);
    }
}

TARGET void KERNEL(convolve_bytes)(const convolution *layer, const uint8_t *in, uint8_t *out) {
    convolve(layer, TO_BYTES, in, out);
}

TARGET void KERNEL(convolve_floats)(const convolution *layer, const uint8_t *in, float *out) {
#ifdef HAS_NARROW_SUMS
    if (layer->narrow) {
        convolve(layer, TO_FLOATS_NARROWLY, in, out);
        return;
    }
#endif
    convolve(layer, TO_FLOATS, in, out);
}

INLINE void project_part(const int8_t *weights, const float *in, int inputs, int outputs,
                         float *out, int width) {
    floats sums[8];
    UNROLLED (v, width) sums[v] = AT(out + v * LANES);
    for (int i = 0; i < inputs; i++, weights += outputs)
        UNROLLED (v, width) sums[v] += in[i] * to_floats(load_signed_bytes(weights + v * LANES));
    UNROLLED (v, width) AT(out + v * LANES) = sums[v];
}

TARGET void KERNEL(project)(const int8_t *weights, const float *in, int inputs, int outputs,
                            float *out) {
    if (outputs % CHANNEL_STEP) {
        spkv_kernels_portable.project(weights, in, inputs, outputs, out);
        return;
    }
    /* A few rows at a time, so that the weights are read from memory once, and in order. */
    enum { ROWS = 32, WIDE = MIN(64 / LANES, 8) };
    for (int first = 0; first < inputs; first += ROWS) {
        const int8_t *some = weights + first * outputs;
        int rows = MIN(inputs - first, ROWS), c = 0;
        for (; c + WIDE * LANES <= outputs; c += WIDE * LANES)
            project_part(some + c, in + first, rows, outputs, out + c, WIDE);
        for (; c < outputs; c += CHANNEL_STEP)
            project_part(some + c, in + first, rows, outputs, out + c, STEP_PARTS);
    }
}

TARGET void KERNEL(dot)(const int8_t *packed, size_t count, int dimension, const uint8_t *vector,
                        float *products) {
    enum { READ_AHEAD = 4096 };
    for (size_t first = 0; first < count; first += CHANNEL_STEP) {
        ints sums[STEP_PARTS] = {0};
        for (int i = 0; i < dimension; i += 4, packed += GROUP_BYTES) {
            prefetch(packed, READ_AHEAD);
            ints inputs = splat_four_bytes(vector + i);
            UNROLLED (p, STEP_PARTS)
                sums[p] = add_products(sums[p], inputs, ((const ints *)packed)[p]);
        }
        UNROLLED (p, STEP_PARTS) AT(products + first + p * LANES) = to_floats(sums[p]);
    }
}
