#include "network/network.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

#define VARIANCE_FLOOR 1e-3

/* Activations, laid out with the padding that their reader needs. */
typedef struct {
    int times, time_padding;
    int row, band_padding; /* in bytes */
} layout;

/* Past the last layer, the reader is the pooling. */
static layout input_of(const network *net, int index, int times) {
    if (index == net->layer_count) return (layout){times, 0, pooled_channels(net), 0};
    const network_layer *layer = &net->layers[index];
    int band_padding = layer->band_taps / 2 * layer->inputs;
    return (layout){times, layer->time_taps / 2 * layer->dilation,
                    layer->in_bands * layer->inputs + 2 * band_padding, band_padding};
}

static size_t size_of(layout shape) {
    return ROUND_UP((size_t)(shape.times + 2 * shape.time_padding) * shape.row, ALIGNMENT);
}

/* Fills the padding, and returns where the first activation goes. */
static uint8_t *pad(uint8_t *buffer, layout shape, int value) {
    size_t edge = (size_t)shape.time_padding * shape.row + shape.band_padding;
    uint8_t *last = buffer + edge + (size_t)shape.times * shape.row - 2 * shape.band_padding;
    memset(buffer, value, edge);
    for (uint8_t *gap = last - shape.row; shape.band_padding && gap > buffer + edge;
         gap -= shape.row)
        memset(gap, value, 2 * (size_t)shape.band_padding);
    memset(last, value, edge);
    return buffer + edge;
}

static int times_after(const network_layer *layer, int times) {
    return (times - 1) / layer->time_stride + 1;
}

/* Scratch holds two buffers that the layers take in turn, then the trunk's output. */
static size_t buffer_size(const network *net, int frames, size_t *trunk_size) {
    size_t size = sizeof(float) *
                  MAX(input_work_floats(frames, net->filters), 3 * (size_t)pooled_channels(net));
    for (int i = 0, times = frames / 2; i <= net->layer_count; i++) {
        size_t needed = size_of(input_of(net, i, times));
        if (i == net->trunk) *trunk_size = needed;
        size = MAX(size, needed);
        if (i < net->layer_count) times = times_after(&net->layers[i], times);
    }
    return ROUND_UP(size, ALIGNMENT);
}

size_t spkv_network_scratch_size(const network *net, int frames) {
    size_t trunk_size = 0, size = buffer_size(net, frames, &trunk_size);
    return 2 * size + trunk_size;
}

static void run_layer(const kernel_set *kernels, const network_layer *layer, const uint8_t *in,
                      layout from, uint8_t *out, layout to) {
    convolution job = {.times = to.times,
                       .bands = layer_bands(layer),
                       .outputs = layer->outputs,
                       .taps = layer->time_taps,
                       .run = layer->band_taps * layer->inputs,
                       .tap_stride = layer->dilation * from.row,
                       .in_time_stride = layer->time_stride * from.row,
                       .in_band_stride = layer->band_stride * layer->inputs,
                       .out_time_stride = to.row,
                       .skip_offset = from.time_padding * from.row + from.band_padding,
                       .weights = layer->weights,
                       .scales = layer->scales,
                       .biases = layer->biases,
                       .skip_scales = layer->skip_scales};
    kernels->convolve(&job, in, pad(out, to, 0));
}

void spkv_network_pool(const network *net, const kernel_set *kernels, const float *powers,
                       int frames, double *sums, void *scratch) {
    if (frames < 2) return;
    size_t trunk_size = 0, size = buffer_size(net, frames, &trunk_size);
    uint8_t *buffers[2] = {scratch, (uint8_t *)scratch + size}, *values = buffers[1] + size;
    uint8_t *in = buffers[0];
    layout from = input_of(net, 0, frames / 2);
    spkv_network_input(kernels, powers, frames, net->filters, pad(in, from, INPUT_ZERO), from.row,
                       (float *)buffers[1]);
    for (int i = 1; i <= net->layer_count; i++) {
        layout to = input_of(net, i, times_after(&net->layers[i - 1], from.times));
        uint8_t *out = i == net->trunk ? values : buffers[i % 2];
        run_layer(kernels, &net->layers[i - 1], in, from, out, to);
        in = out;
        from = to;
    }
    int channels = pooled_channels(net);
    float *segment = (float *)buffers[(net->layer_count + 1) % 2];
    memset(segment, 0, sizeof *segment * 3 * channels);
    kernels->pool(values, in, *net->logit_scale, from.times, channels, segment);
    for (int i = 0; i < 3 * channels; i++) sums[i] += segment[i];
}

static void project(const network *net, int input, double value, float *restrict embedding) {
    const int8_t *restrict weights = net->projection + input * net->embedding;
    float scaled = (float)value * net->projection_scales[input];
    for (int i = 0; i < net->embedding; i++) embedding[i] += scaled * (float)weights[i];
}

void spkv_network_embed(const network *net, const double *sums, float *embedding) {
    int channels = pooled_channels(net);
    memcpy(embedding, net->projection_biases, sizeof *embedding * net->embedding);
    for (int c = 0; c < channels; c++) {
        double scale = net->value_scales[c], total = MAX(sums[c], 1e-9);
        double mean = sums[channels + c] / total * scale;
        double variance = sums[2 * channels + c] / total * scale * scale - mean * mean;
        project(net, c, mean, embedding);
        project(net, channels + c, sqrt(MAX(variance, 0) + VARIANCE_FLOOR), embedding);
    }
}
