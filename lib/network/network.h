/* The speaker network, in 8-bit integers. examples/train/network.py is the same in floats. */
#ifndef SPKV_NETWORK_NETWORK_H
#define SPKV_NETWORK_NETWORK_H

#include "kernels/kernels.h"

enum {
    MAX_LAYERS = 32,
    MAX_LAYER_OUTPUTS = 1024,
    MAX_EMBEDDING = 512,
    INPUT_PLANES = 4,
    INPUT_ZERO = 64 /* inputs are signed, and this byte stands for 0 */
};

typedef struct {
    int inputs, in_bands; /* after any flattening */
    int outputs, band_taps, time_taps, band_stride, time_stride, dilation;
    const int8_t *weights;
    const float *scales, *biases, *skip_scales;
} network_layer;

/* The first `trunk` layers make the values that are pooled over time; the rest weigh them. */
typedef struct {
    int filters, layer_count, trunk, embedding;
    network_layer layers[MAX_LAYERS];
    const float *logit_scale, *value_scales;
    const int8_t *projection; /* [means, then deviations][embedding] */
    const float *projection_scales, *projection_biases;
} network;

static inline int layer_bands(const network_layer *layer) {
    return (layer->in_bands - 1) / layer->band_stride + 1;
}

static inline int pooled_channels(const network *net) {
    return net->layers[net->trunk - 1].outputs;
}

size_t spkv_network_scratch_size(const network *net, int frames);
/* Runs one segment of mel powers by itself, and adds to sums[3][pooled_channels()]. */
void spkv_network_pool(const network *net, const kernel_set *kernels, const float *powers,
                       int frames, double *sums, void *scratch);
/* The embedding, not normalised, of all the segments that were pooled. */
void spkv_network_embed(const network *net, const double *sums, float *embedding);

/* Writes frames / 2 rows of [filters][INPUT_PLANES] bytes, `stride` apart. `work` holds
 * input_work_floats(). */
void spkv_network_input(const kernel_set *kernels, const float *powers, int frames, int filters,
                        uint8_t *out, int stride, float *work);

static inline size_t input_work_floats(int frames, int filters) {
    return (size_t)(frames + 2) * (size_t)(filters + 1);
}

#endif
