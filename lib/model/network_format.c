/* Reading a graph and its features. examples/python/spkv/convert/writer.py writes them. */
#include "model/network_format.h"

#include "frontend/spectrum.h"

static int read_int(container_reader *reader, int minimum, int maximum) {
    return (int)spkv_read_u32(reader, (uint32_t)minimum, (uint32_t)maximum);
}

static float read_float(container_reader *reader) {
    const float *value = spkv_read_floats(reader, 1);
    return value ? *value : 0;
}

static float_array read_array(container_reader *reader) {
    int count = read_int(reader, 0, MAX_WIDTH);
    return (float_array){count ? spkv_read_floats(reader, (uint64_t)count) : NULL, count};
}

static operand read_operand(container_reader *reader) {
    int index = read_int(reader, 0, NO_TENSOR);
    return (operand){index, read_int(reader, 0, MAX_WIDTH)};
}

static void read_operation(container_reader *reader, operation *op) {
    op->code = read_int(reader, 0, OP_END - 1);
    op->flags = read_int(reader, 0, ALL_FLAGS);
    op->function = read_int(reader, 0, FUNCTION_END - 1);
    op->out = read_operand(reader);
    op->in = read_operand(reader);
    op->other = read_operand(reader);
    window *reads = &op->reads;
    int *sizes[] = {&op->inputs,   &op->outputs,        &reads->taps, &reads->dilation,
                    &reads->bands, &reads->band_stride, &reads->run,  &reads->lead};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) *sizes[i] = read_int(reader, 0, MAX_WIDTH);
    op->offset = read_float(reader);
    op->floor = read_float(reader);
    op->scales = read_array(reader);
    op->shifts = read_array(reader);
    op->extra = read_array(reader);
    op->weight_count = spkv_read_u32(reader, 0, UINT32_MAX);
    if (op->weight_count) spkv_read_align(reader, ALIGNMENT);
    op->weights = spkv_read(reader, op->weight_count);
}

bool spkv_read_graph(container_reader *reader, int filters, network *net) {
    int tensors = read_int(reader, 1, MAX_OPERATORS),
        operators = read_int(reader, 1, MAX_OPERATORS);
    if (!spkv_graph_create(net, filters, tensors, operators)) return false;
    for (tensor *next = net->tensors; next < net->tensors + tensors; next++) {
        next->type = read_int(reader, 0, TENSOR_TYPE_END - 1);
        next->width = read_int(reader, 1, MAX_WIDTH);
        next->period = read_int(reader, 1, WHOLE_SEGMENT);
    }
    for (int i = 0; i < operators; i++) read_operation(reader, &net->operators[i]);
    prepare_network(reader, net);
    return true;
}

static const float *read_bounded(container_reader *reader, int count, float high) {
    const float *values = spkv_read_floats(reader, (uint64_t)count);
    for (int i = 0; values && i < count; i++)
        spkv_read_expect(reader, values[i] >= 0 && values[i] <= high,
                         "its features have a weight out of range");
    return values;
}

void spkv_read_recipe(container_reader *reader, int filters, feature_recipe *recipe) {
    int size = read_int(reader, 0, MAX_RECIPE_TRANSFORM);
    if (size == 0) return;
    spkv_read_expect(reader, size >= RECIPE_FRAME && size % 2 == 0 && spkv_has_small_factors(size),
                     "its transform has an impossible size");
    recipe->transform = size;
    recipe->removes_mean = read_int(reader, 0, 1);
    const float *preemphasis = read_bounded(reader, 1, 1);
    recipe->preemphasis = preemphasis ? *preemphasis : 0;
    recipe->window = read_bounded(reader, RECIPE_FRAME, 32768);
    for (filter_row *row = recipe->filters; row < recipe->filters + filters; row++) {
        row->first = read_int(reader, 0, size / 2);
        row->count = read_int(reader, 0, size / 2 + 1 - row->first);
        row->weights = read_bounded(reader, row->count, 1);
    }
}
