/* Reading a network from a model. examples/train/export.py writes it. */
#include "model/model.h"

enum { MAX_TAPS = 7, MAX_DILATION = 16, MAX_ROW = 8192, LAYER_RESIDUAL = 1, LAYER_FLATTEN = 2 };

/* `inputs` and `bands` describe what the layer is given. */
static void read_layer(container_reader *reader, int inputs, int bands, network_layer *layer) {
    layer->outputs = (int)spkv_read_u32(reader, CHANNEL_STEP, MAX_LAYER_OUTPUTS);
    layer->band_taps = (int)spkv_read_u32(reader, 1, MAX_TAPS);
    layer->time_taps = (int)spkv_read_u32(reader, 1, MAX_TAPS);
    layer->band_stride = (int)spkv_read_u32(reader, 1, 2);
    layer->time_stride = (int)spkv_read_u32(reader, 1, 2);
    layer->dilation = (int)spkv_read_u32(reader, 1, MAX_DILATION);
    uint32_t flags = spkv_read_u32(reader, 0, LAYER_FLATTEN);
    layer->inputs = flags == LAYER_FLATTEN ? inputs * bands : inputs;
    layer->in_bands = flags == LAYER_FLATTEN ? 1 : bands;
    bool keeps_shape = layer->outputs == inputs && layer->band_stride * layer->time_stride == 1;
    spkv_read_expect(reader,
                     layer->outputs % CHANNEL_STEP == 0 &&
                         layer->band_taps * layer->time_taps % 2 &&
                         layer->outputs * layer_bands(layer) <= MAX_ROW &&
                         (flags != LAYER_RESIDUAL || keeps_shape),
                     "a layer has an impossible shape");
    spkv_read_align(reader, ALIGNMENT);
    layer->weights = spkv_read(reader, (uint64_t)layer->outputs * layer->inputs * layer->band_taps *
                                           layer->time_taps);
    layer->scales = spkv_read_floats(reader, layer->outputs);
    layer->biases = spkv_read_floats(reader, layer->outputs);
    layer->skip_scales = flags == LAYER_RESIDUAL ? spkv_read_floats(reader, layer->outputs) : NULL;
    /* Bounded, so that no sum can overflow into a NaN. */
    for (int c = 0; !reader->fault && c < layer->outputs; c++) {
        float skip = layer->skip_scales ? layer->skip_scales[c] : 0, scale = layer->scales[c];
        spkv_read_expect(reader, scale * scale + skip * skip < 1e20F,
                         "a layer's scale is too large");
    }
}

static bool can_pool(const network *net) {
    for (const network_layer *layer = net->layers + net->trunk;
         layer < net->layers + net->layer_count; layer++)
        if (layer->band_taps * layer->time_taps * layer->time_stride != 1) return false;
    return layer_bands(&net->layers[net->trunk - 1]) == 1 &&
           net->layers[net->layer_count - 1].outputs == pooled_channels(net);
}

void spkv_network_read(container_reader *reader, int filters, network *net) {
    net->filters = filters;
    net->layer_count = (int)spkv_read_u32(reader, 2, MAX_LAYERS);
    net->trunk = (int)spkv_read_u32(reader, 1, (uint32_t)net->layer_count - 1);
    net->embedding = (int)spkv_read_u32(reader, 4, MAX_EMBEDDING);
    for (int i = 0, inputs = INPUT_PLANES, bands = filters; i < net->layer_count; i++) {
        read_layer(reader, inputs, bands, &net->layers[i]);
        if (reader->fault) return;
        inputs = net->layers[i].outputs;
        bands = layer_bands(&net->layers[i]);
    }
    spkv_read_expect(reader, can_pool(net) && filters % BATCH == 0 && net->embedding % 4 == 0,
                     "the layers do not fit together");
    uint64_t channels = (uint64_t)pooled_channels(net);
    net->logit_scale = spkv_read_floats(reader, 1);
    spkv_read_expect(reader, net->logit_scale && *net->logit_scale >= 0 && *net->logit_scale < 0.5F,
                     "the attention's scale is out of range");
    net->value_scales = spkv_read_floats(reader, channels);
    net->projection = spkv_read(reader, 2 * channels * net->embedding);
    net->projection_scales = spkv_read_floats(reader, 2 * channels);
    net->projection_biases = spkv_read_floats(reader, net->embedding);
}
