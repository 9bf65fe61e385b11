/* A network as a list of operators over tensors. docs/networks.md says what each one computes. */
#ifndef SPKV_NETWORK_GRAPH_H
#define SPKV_NETWORK_GRAPH_H

#include "base/memory.h"
#include "kernels/kernels.h"

enum {
    MAX_SEGMENT_FRAMES = 420,
    MAX_EMBEDDING = 512,
    MAX_OPERATORS = 4096, /* and tensors */
    MAX_WIDTH = 32768,
    MAX_ARENA = 256 << 20,
    WHOLE_SEGMENT = 65536, /* the period of a tensor with one row */
    NO_TENSOR = MAX_OPERATORS
};

/* These three lists are saved in models, so they only grow. */
enum { TENSOR_FLOATS, TENSOR_LEVELS, TENSOR_SCALED_LEVELS, TENSOR_TYPE_END };
enum {
    OP_PLANES,
    OP_LOGS,
    OP_QUANTISE,
    OP_CONVOLVE,
    OP_MAP,
    OP_MEAN,
    OP_VARIANCE,
    OP_PROJECT,
    OP_POOL,
    OP_POOLED_MEAN,
    OP_POOLED_VARIANCE,
    OP_END
};
enum { FLAG_REFLECT = 1, FLAG_NARROW = 2, FLAG_MULTIPLY = 4, FLAG_UNBIASED = 8, ALL_FLAGS = 15 };

/* One row of `width` values for each `period` frames. Levels are 7-bit bytes; scaled ones have a
 * row_scale for each row. */
typedef struct {
    int type, width, period;
    /* The plan: padding for the convolutions that read it, and its place in the arena. */
    int padding_rows, margin, stride;
    int first_use, last_use;
    size_t offset;
} tensor;

/* A tensor's columns from `first` on. */
typedef struct {
    int tensor, first;
} operand;

typedef struct {
    const float *values;
    int count;
} float_array;

/* What a convolution reads. Along a row, all is in columns. */
typedef struct {
    int taps, dilation; /* in time */
    int bands, band_stride, run;
    int lead; /* how far the first band's run starts before the row */
} window;

typedef struct {
    int code, flags, function;
    operand out, in, other;
    int inputs, outputs; /* columns; a convolution has `outputs` for each band */
    window reads;
    float offset, floor;
    const int8_t *weights;
    size_t weight_count;
    float_array scales, shifts, extra;
    size_t work; /* the plan: where its working memory lies */
} operation;

/* The operators up to `pool` run on each segment. The rest turn pooled sums into the embedding. */
typedef struct {
    int filters, tensor_count, operator_count;
    tensor *tensors; /* one allocation, with the operators */
    operation *operators;
    /* The plan. */
    int pool, channels, embedding;
    int frame_step; /* frames past a multiple of this make no row */
    size_t arena;
} network;

/* Makes room, and sets both counts. False if memory is short. */
bool spkv_graph_create(network *net, int filters, int tensors, int operators);
void spkv_graph_free(network *net);
/* Returns what is wrong with the graph, or else completes its plan and returns NULL. After that no
 * run can leave the arena or the operators' arrays. */
const char *spkv_graph_prepare(network *net);
/* For spkv_graph_prepare: whether the operator suits its tensors. Widens their padding for it. */
bool spkv_operator_check(network *net, const operation *op);

static inline int rows_of(const tensor *values, int frames) {
    return (frames + values->period - 1) / values->period;
}

/* They lie before the levels. */
static inline size_t row_scales_size(const tensor *levels) {
    if (levels->type != TENSOR_SCALED_LEVELS) return 0;
    return ROUND_UP(sizeof(row_scale) * rows_of(levels, MAX_SEGMENT_FRAMES), ALIGNMENT);
}

#endif
