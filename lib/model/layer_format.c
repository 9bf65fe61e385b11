/* The networks of format 1, the built-in one among them: a chain of layers with fixed scales. */
#include <float.h>

#include "model/network_format.h"
#include "network/network_input.h"

enum { MAX_LAYERS = 32, MAX_OUTPUTS = 1024, MAX_TAPS = 7, MAX_DILATION = 16, MAX_ROW = 8192 };
enum { LAYER_RESIDUAL = 1, LAYER_FLATTEN = 2 };
enum { OTHER_TENSORS = 3, OTHER_OPERATORS = 6 }; /* than the layers' */

#define VARIANCE_FLOOR 1e-3F

static const operand none = {NO_TENSOR};

static float_array read_array(container_reader *reader, int count) {
    return (float_array){spkv_read_floats(reader, (uint64_t)count), count};
}

/* Tensor `index` is the layer's input, and has `channels` in each band. Returns its outputs. */
static int read_layer(container_reader *reader, network *net, int index, int channels) {
    const tensor *in = &net->tensors[index];
    int outputs = (int)spkv_read_u32(reader, CHANNEL_STEP, MAX_OUTPUTS);
    int band_taps = (int)spkv_read_u32(reader, 1, MAX_TAPS);
    int time_taps = (int)spkv_read_u32(reader, 1, MAX_TAPS);
    int band_stride = (int)spkv_read_u32(reader, 1, 2);
    int time_stride = (int)spkv_read_u32(reader, 1, 2);
    int dilation = (int)spkv_read_u32(reader, 1, MAX_DILATION);
    uint32_t flags = spkv_read_u32(reader, 0, LAYER_FLATTEN);
    bool keeps_shape = outputs == channels && band_stride * time_stride == 1;
    if (flags == LAYER_FLATTEN) channels = in->width;
    int bands = (in->width / channels - 1) / band_stride + 1;
    spkv_read_expect(reader,
                     band_taps % 2 && outputs * bands <= MAX_ROW &&
                         in->period * time_stride <= WHOLE_SEGMENT &&
                         (flags != LAYER_RESIDUAL || keeps_shape),
                     "a layer has an impossible shape");
    net->tensors[index + 1] = (tensor){TENSOR_LEVELS, bands * outputs, in->period * time_stride};
    operation *op = &net->operators[index + 1];
    *op = (operation){OP_CONVOLVE,   .out = {index + 1},  .in = {index},
                      .other = none, .inputs = in->width, .outputs = outputs};
    op->reads = (window){.taps = time_taps,
                         .dilation = dilation,
                         .bands = bands,
                         .band_stride = band_stride * channels,
                         .run = band_taps * channels,
                         .lead = band_taps / 2 * channels};
    op->weight_count = (size_t)outputs * (size_t)(time_taps * op->reads.run);
    spkv_read_align(reader, ALIGNMENT);
    op->weights = spkv_read(reader, op->weight_count);
    op->scales = read_array(reader, outputs);
    op->shifts = read_array(reader, outputs);
    if (flags == LAYER_RESIDUAL) op->extra = read_array(reader, outputs);
    return outputs;
}

/* Attentive means and deviations of the trunk's output, and their projection. */
static void read_pooling(container_reader *reader, network *net, int layers, int trunk,
                         int embedding) {
    int channels = net->tensors[trunk].width;
    operand means = {layers + 1}, deviations = {layers + 1, channels}, result = {layers + 2};
    net->tensors[means.tensor] = (tensor){TENSOR_FLOATS, 2 * channels, WHOLE_SEGMENT};
    net->tensors[result.tensor] = (tensor){TENSOR_FLOATS, embedding, WHOLE_SEGMENT};
    const float *logit_scale = spkv_read_floats(reader, 1);
    float_array scales = read_array(reader, channels);
    operation *op = &net->operators[layers + 1];
    *op++ = (operation){
        OP_POOL,           .out = none,        .in = {trunk},
        .other = {layers}, .inputs = channels, .offset = logit_scale ? *logit_scale : 0};
    *op++ = (operation){OP_POOLED_MEAN, .out = means, .in = none, .other = none, .scales = scales};
    *op++ = (operation){OP_POOLED_VARIANCE, .out = deviations, .in = none, .other = none,
                        .scales = scales};
    *op++ = (operation){
        OP_MAP,        .function = FUNCTION_SQRT, .out = deviations,       .in = deviations,
        .other = none, .inputs = channels,        .offset = VARIANCE_FLOOR};
    *op = (operation){OP_PROJECT,       .out = result,          .in = means,
                      .other = none,    .inputs = 2 * channels, .outputs = embedding,
                      .floor = -FLT_MAX};
    op->weight_count = 2 * (size_t)channels * (size_t)embedding;
    op->weights = spkv_read(reader, op->weight_count);
    op->extra = read_array(reader, 2 * channels);
    op->shifts = read_array(reader, embedding);
}

bool spkv_read_layers(container_reader *reader, int filters, network *net) {
    int layers = (int)spkv_read_u32(reader, 2, MAX_LAYERS);
    int trunk = (int)spkv_read_u32(reader, 1, (uint32_t)layers - 1);
    int embedding = (int)spkv_read_u32(reader, 4, MAX_EMBEDDING);
    if (!spkv_graph_create(net, filters, layers + OTHER_TENSORS, layers + OTHER_OPERATORS))
        return false;
    net->tensors[0] = (tensor){TENSOR_LEVELS, filters * INPUT_PLANES, FRAMES_IN_PLANES};
    net->operators[0] = (operation){OP_PLANES, .out = {0}, .in = none, .other = none};
    for (int i = 0, channels = INPUT_PLANES; i < layers && !reader->fault; i++)
        channels = read_layer(reader, net, i, channels);
    read_pooling(reader, net, layers, trunk, embedding);
    prepare_network(reader, net);
    return true;
}
