/* A network's kernels in plain C. */
#include <math.h>
#include <string.h>

#include "base/memory.h"

#define KERNEL(name) spkv_##name##_portable
#include "kernels/network_kernels.h"

/* Adds `count` inputs' products with the CHANNEL_STEP outputs of one packed block. */
static void add_products(const int8_t *block, const uint8_t *in, int count, int32_t *sums) {
    for (int i = 0; i < count; i += 4, block += 4 * CHANNEL_STEP)
        for (int c = 0; c < CHANNEL_STEP; c++)
            sums[c] += block[4 * c] * in[i] + block[4 * c + 1] * in[i + 1] +
                       block[4 * c + 2] * in[i + 2] + block[4 * c + 3] * in[i + 3];
}

static uint8_t to_level(float value) {
    return (uint8_t)(CLAMP(value, 0.0F, (float)ACTIVATION_MAX) + 0.5F);
}

/* Writes the outputs of one time and band to either `bytes` or `values`. */
static void convolve_position(const convolution *layer, const uint8_t *in, int time, int band,
                              uint8_t *bytes, float *values) {
    const int8_t *block = layer->weights;
    int column = band * layer->outputs, place = time * layer->out_time_stride + column;
    in += time * layer->in_time_stride + band * layer->in_band_stride;
    for (int first = 0; first < layer->outputs; first += CHANNEL_STEP) {
        int32_t sums[CHANNEL_STEP] = {0};
        for (int tap = 0; tap < layer->taps; tap++, block += layer->run * CHANNEL_STEP)
            add_products(block, in + tap * layer->tap_stride, layer->run, sums);
        for (int c = first; bytes && c < first + CHANNEL_STEP; c++) {
            float y = (float)sums[c - first] * layer->scales[c] + layer->biases[c];
            if (layer->skip_scales) y += (float)in[layer->skip_offset + c] * layer->skip_scales[c];
            bytes[place + c] = to_level(y);
        }
        for (int c = first; values && c < first + CHANNEL_STEP; c++) {
            row_scale row = layer->rows[time * layer->row_stride];
            float sum = (float)sums[c - first] - row.zero * layer->totals[c];
            float y = sum * (row.step * layer->scales[c]) + layer->biases[c];
            if (layer->addend) y += layer->addend[time * layer->addend_stride + column + c];
            values[place + c] = MAX(y, layer->floor);
        }
    }
}

void KERNEL(convolve_bytes)(const convolution *layer, const uint8_t *in, uint8_t *out) {
    for (int t = 0; t < layer->times; t++)
        for (int f = 0; f < layer->bands; f++) convolve_position(layer, in, t, f, out, NULL);
}

void KERNEL(convolve_floats)(const convolution *layer, const uint8_t *in, float *out) {
    for (int t = 0; t < layer->times; t++)
        for (int f = 0; f < layer->bands; f++) convolve_position(layer, in, t, f, NULL, out);
}

static float value_at(const affine_row *row, int i) {
    return row->scales ? row->values[i] * row->scales[i] + row->shifts[i] : row->values[i];
}

void KERNEL(range)(const affine_row *row, float range[2]) {
    float low = range[0], high = range[1];
    for (int i = 0; i < row->count; i++) {
        float value = value_at(row, i);
        low = MIN(value, low);
        high = MAX(value, high);
    }
    range[0] = low;
    range[1] = high;
}

void KERNEL(quantise)(const affine_row *row, float gain, float zero, uint8_t *out) {
    for (int i = 0; i < row->count; i++) out[i] = to_level(value_at(row, i) * gain + zero);
}

void KERNEL(map)(const elementwise *job, float *out) {
    for (int i = 0; i < job->row.count; i++) {
        float y = value_at(&job->row, i);
        if (job->other) y = job->multiply ? y * job->other[i] : y + job->other[i];
        y = MAX(y + job->offset, job->floor);
        if (job->function == FUNCTION_SIGMOID) y = 1 / (1 + expf(-MAX(y, -40.0F)));
        if (job->function == FUNCTION_TANH) y = tanhf(y);
        if (job->function == FUNCTION_SQRT) y = sqrtf(y);
        out[i] = y;
    }
}

void KERNEL(average)(const float *rows, int stride, int times, int count, bool variance,
                     float *out) {
    for (int c = 0; c < count; c++) {
        float mean = 0, squares = 0;
        for (int t = 0; t < times; t++) mean += rows[t * stride + c];
        mean /= (float)times;
        for (int t = 0; variance && t < times; t++) {
            float distance = rows[t * stride + c] - mean;
            squares += distance * distance;
        }
        out[c] = variance ? squares / (float)times : mean;
    }
}

void KERNEL(project)(const int8_t *restrict weights, const float *restrict in, int inputs,
                     int outputs, float *restrict out) {
    for (int i = 0; i < inputs; i++, weights += outputs)
        for (int c = 0; c < outputs; c++) out[c] += in[i] * (float)weights[c];
}

static void add_to_pool(float weight, float value, int channels, float *sums) {
    sums[0] += weight;
    sums[channels] += weight * value;
    sums[2 * channels] += weight * value * value;
}

void KERNEL(pool_bytes)(const uint8_t *values, const uint8_t *logits, float logit_scale, int times,
                        int channels, float *sums) {
    memset(sums, 0, sizeof *sums * 3 * (size_t)channels);
    for (int i = 0; i < times * channels; i++)
        add_to_pool(exp2f((float)logits[i] * logit_scale), values[i], channels,
                    sums + i % channels);
}

void KERNEL(pool_floats)(const float *values, int stride, const float *logits, int logit_stride,
                         int times, int channels, float *sums) {
    memset(sums, 0, sizeof *sums * 3 * (size_t)channels);
    for (int c = 0; c < channels; c++) {
        float peak = -INFINITY;
        for (int t = 0; logits && t < times; t++) peak = MAX(logits[t * logit_stride + c], peak);
        for (int t = 0; t < times; t++) {
            float weight = logits ? expf(MAX(logits[t * logit_stride + c] - peak, -40.0F)) : 1;
            add_to_pool(weight, values[t * stride + c], channels, sums + c);
        }
        if (logits) sums[3 * channels + c] = peak;
    }
}

void KERNEL(dot)(const int8_t *packed, size_t count, int dimension, const uint8_t *vector,
                 float *products) {
    for (size_t first = 0; first < count; first += CHANNEL_STEP) {
        int32_t sums[CHANNEL_STEP] = {0};
        add_products(packed + first * dimension, vector, dimension, sums);
        for (int c = 0; c < CHANNEL_STEP; c++) products[first + c] = (float)sums[c];
    }
}
