/* What each operator demands of its tensors and arrays. A graph comes from a file, so nothing that
 * operators.c relies on may go unchecked here. */
#include "base/memory.h"
#include "network/graph.h"
#include "network/network_input.h"

enum {
    MAX_TAPS = 15,
    MAX_DILATION = 16,
    MAX_TIME_STRIDE = 8,
    MAX_BANDS = 512,
    MAX_MARGIN = 32768,
    MAX_FLOAT_PRODUCTS = 64,
    MAX_PRODUCTS = 1 << 17 /* of 7 bits by 8, in a 32-bit sum */
};

/* The operand's tensor, if it has that type and those columns. */
static tensor *view(const network *net, operand columns, int type, int count) {
    if (columns.tensor >= net->tensor_count) return NULL;
    tensor *found = &net->tensors[columns.tensor];
    bool fits = count > 0 && columns.first + count <= found->width;
    /* Levels are read and written by the row. */
    bool whole = count == found->width;
    return found->type == type && fits && (type == TENSOR_FLOATS || whole) ? found : NULL;
}

/* The same for floats that a vector kernel handles. */
static tensor *vectors(const network *net, operand columns, int count) {
    return count % CHANNEL_STEP ? NULL : view(net, columns, TENSOR_FLOATS, count);
}

static bool in_step(const tensor *a, const tensor *b) { return a && b && a->period == b->period; }

static bool absent(operand columns) { return columns.tensor == NO_TENSOR; }

static bool optional(float_array array, int count) { return !array.count || array.count == count; }

static bool optional_affine(const operation *op) {
    return optional(op->scales, op->inputs) && op->shifts.count == op->scales.count;
}

static bool check_planes(network *net, const operation *op) {
    const tensor *out = view(net, op->out, TENSOR_LEVELS, net->filters * INPUT_PLANES);
    net->frame_step = FRAMES_IN_PLANES;
    return out && out->period == FRAMES_IN_PLANES;
}

static bool check_logs(const network *net, const operation *op) {
    const tensor *out = vectors(net, op->out, net->filters);
    return out && out->period == 1 && op->floor >= 1e-30F;
}

static bool check_quantise(const network *net, const operation *op) {
    return in_step(vectors(net, op->in, op->inputs),
                   view(net, op->out, TENSOR_SCALED_LEVELS, op->inputs)) &&
           optional_affine(op);
}

static bool check_times(const window *reads, const tensor *in, const tensor *out) {
    return reads->taps % 2 && reads->taps <= MAX_TAPS && reads->dilation <= MAX_DILATION &&
           out->period % in->period == 0 && out->period / in->period <= MAX_TIME_STRIDE;
}

/* Gives the input the padding that the window needs. */
static bool check_window(const operation *op, tensor *in, const tensor *out) {
    const window *reads = &op->reads;
    if (!check_times(reads, in, out) || op->scales.count != op->outputs || reads->run == 0 ||
        reads->run % (op->flags & FLAG_NARROW ? NARROW_RUN : 4) ||
        reads->taps * reads->run > MAX_PRODUCTS)
        return false;
    int trail = (reads->bands - 1) * reads->band_stride + reads->run - reads->lead - in->width;
    int margin = MAX(reads->lead, trail);
    in->margin = MAX(in->margin, ROUND_UP(margin, CHANNEL_STEP));
    in->padding_rows = MAX(in->padding_rows, reads->taps / 2 * reads->dilation);
    return margin <= MAX_MARGIN &&
           op->weight_count == (size_t)op->outputs * (size_t)(reads->taps * reads->run);
}

static bool check_float_window(const operation *op, const tensor *in, const tensor *out) {
    int products = op->reads.taps * op->reads.run;
    return out && check_times(&op->reads, in, out) && op->reads.bands % MIXTURE_STEP == 0 &&
           products > 0 && products <= MAX_FLOAT_PRODUCTS &&
           op->extra.count == products * op->outputs;
}

static bool check_convolve(const network *net, const operation *op) {
    if (op->reads.bands > MAX_BANDS || op->outputs % CHANNEL_STEP ||
        op->shifts.count != op->outputs)
        return false;
    int width = op->reads.bands * op->outputs;
    tensor *in = view(net, op->in, TENSOR_FLOATS, op->inputs);
    if (in) return check_float_window(op, in, vectors(net, op->out, width));
    in = view(net, op->in, TENSOR_LEVELS, op->inputs);
    if (in) {
        const tensor *out = view(net, op->out, TENSOR_LEVELS, width);
        int skip_end = (op->reads.bands - 1) * op->reads.band_stride + op->outputs;
        return out &&
               (!op->extra.count || (op->extra.count == op->outputs && skip_end <= in->width)) &&
               check_window(op, in, out);
    }
    in = view(net, op->in, TENSOR_SCALED_LEVELS, op->inputs);
    const tensor *out = vectors(net, op->out, width), *addend = vectors(net, op->other, width);
    bool adds = in_step(addend, out) || (addend && addend->period == WHOLE_SEGMENT);
    return in && out && (adds || absent(op->other)) && op->extra.count == op->outputs &&
           check_window(op, in, out);
}

static bool check_map(const network *net, const operation *op) {
    return in_step(vectors(net, op->in, op->inputs), vectors(net, op->out, op->inputs)) &&
           (absent(op->other) || vectors(net, op->other, op->inputs)) && optional_affine(op);
}

static bool check_average(const network *net, const operation *op) {
    const tensor *in = vectors(net, op->in, op->inputs), *out = vectors(net, op->out, op->inputs);
    return in && out && (out->period == WHOLE_SEGMENT || out->period % in->period == 0);
}

static bool check_project(const network *net, const operation *op) {
    return in_step(view(net, op->in, TENSOR_FLOATS, op->inputs),
                   view(net, op->out, TENSOR_FLOATS, op->outputs)) &&
           op->weight_count == (size_t)op->inputs * (size_t)op->outputs &&
           optional(op->scales, op->outputs) && op->shifts.count == op->outputs &&
           optional(op->extra, op->inputs);
}

static bool unpadded(const tensor *levels) { return !levels->margin && !levels->padding_rows; }

static bool check_pool(const network *net, const operation *op) {
    const tensor *values = vectors(net, op->in, op->inputs);
    if (values) return absent(op->other) || in_step(values, vectors(net, op->other, op->inputs));
    values = view(net, op->in, TENSOR_LEVELS, op->inputs);
    const tensor *logits = view(net, op->other, TENSOR_LEVELS, op->inputs);
    return in_step(values, logits) && unpadded(values) && unpadded(logits) &&
           op->inputs % CHANNEL_STEP == 0 && op->offset >= 0 && op->offset < 0.5F;
}

static bool check_pooled(const network *net, const operation *op) {
    return vectors(net, op->out, net->channels) && optional(op->scales, net->channels);
}

bool spkv_operator_check(network *net, const operation *op) {
    switch (op->code) {
    case OP_PLANES:
        return check_planes(net, op);
    case OP_LOGS:
        return check_logs(net, op);
    case OP_QUANTISE:
        return check_quantise(net, op);
    case OP_CONVOLVE:
        return check_convolve(net, op);
    case OP_MAP:
        return check_map(net, op);
    case OP_MEAN:
    case OP_VARIANCE:
        return check_average(net, op);
    case OP_PROJECT:
        return check_project(net, op);
    case OP_POOL:
        return check_pool(net, op);
    default:
        return check_pooled(net, op);
    }
}
