/* Checking a graph as a whole, and planning its memory. */
#include "network/graph.h"

#include <string.h>

#include "base/memory.h"
#include "network/network_input.h"

enum { MOST_ALIVE = 128, UNUSED = -1 };

bool spkv_graph_create(network *net, int filters, int tensors, int operators) {
    size_t tensor_bytes = ROUND_UP(sizeof(tensor) * tensors, ALIGNMENT);
    char *memory = spkv_alloc(1, tensor_bytes + sizeof(operation) * operators);
    if (!memory) return false;
    *net = (network){filters, tensors, operators, (tensor *)memory,
                     (operation *)(memory + tensor_bytes)};
    return true;
}

void spkv_graph_free(network *net) { spkv_free(net->tensors); }

/* Nothing is read before it is written, and only the sums pass from a segment to the embedding. */
static bool note_use(network *net, operand used, int index, bool writes) {
    if (used.tensor == NO_TENSOR) return true;
    if (used.tensor >= net->tensor_count) return false;
    tensor *values = &net->tensors[used.tensor];
    if (writes && values->first_use == UNUSED) values->first_use = index;
    values->last_use = index;
    if (index <= net->pool) return values->first_use != UNUSED;
    return values->first_use > net->pool && values->period == WHOLE_SEGMENT &&
           values->type == TENSOR_FLOATS;
}

static const char *check_graph(network *net) {
    if (net->filters % CHANNEL_STEP || net->filters > MAX_INPUT_FILTERS)
        return "a network's filters come in multiples of 16";
    net->pool = 0;
    while (net->pool < net->operator_count && net->operators[net->pool].code != OP_POOL)
        net->pool++;
    if (net->pool >= net->operator_count - 1)
        return "the network makes no embedding of pooled sums";
    net->channels = net->operators[net->pool].inputs;
    net->frame_step = 1;
    for (int t = 0; t < net->tensor_count; t++) net->tensors[t].first_use = UNUSED;
    for (int i = 0; i < net->operator_count; i++) {
        const operation *op = &net->operators[i];
        bool in_order = i > net->pool ? op->code != OP_POOL : op->code <= OP_POOL;
        if (!spkv_operator_check(net, op)) return "an operator does not suit its tensors";
        if (!in_order || !note_use(net, op->in, i, false) || !note_use(net, op->other, i, false) ||
            !note_use(net, op->out, i, true))
            return "the operators are out of order";
    }
    net->embedding = net->tensors[net->operators[net->operator_count - 1].out.tensor].width;
    if (net->embedding % 4 || net->embedding > MAX_EMBEDDING)
        return "an embedding has at most 512 values, in multiples of 4";
    return NULL;
}

/* The stretches of the arena that are in use, in the order of their offsets. */
typedef struct {
    int count;
    struct stretch {
        size_t start, end;
        int last_use;
    } stretches[MOST_ALIVE];
    size_t size;
    bool overflowed;
} arena_plan;

/* Takes the first gap that is large enough. */
static size_t place(arena_plan *plan, size_t size, int last_use) {
    size_t start = 0;
    int next = 0;
    size = ROUND_UP(size, ALIGNMENT);
    while (next < plan->count && plan->stretches[next].start < start + size)
        start = plan->stretches[next++].end;
    plan->overflowed |= plan->count == MOST_ALIVE || start + size > MAX_ARENA;
    if (plan->overflowed) return 0;
    struct stretch *at = plan->stretches + next;
    memmove(at + 1, at, sizeof *at * (size_t)(plan->count++ - next));
    *at = (struct stretch){start, start + size, last_use};
    plan->size = MAX(plan->size, at->end);
    return start;
}

static void release(arena_plan *plan, int index) {
    int kept = 0;
    for (int i = 0; i < plan->count; i++)
        if (plan->stretches[i].last_use > index) plan->stretches[kept++] = plan->stretches[i];
    plan->count = kept;
}

/* Sets the stride, and returns the size in bytes. */
static size_t lay_out(tensor *values) {
    size_t rows = (size_t)rows_of(values, MAX_SEGMENT_FRAMES);
    if (values->type == TENSOR_FLOATS) {
        /* Rows that are a power of two apart would share a few sets of the cache. */
        values->stride = values->width + (values->width % 256 ? 0 : CHANNEL_STEP);
        return sizeof(float) * rows * values->stride;
    }
    values->stride = values->width + 2 * values->margin;
    return row_scales_size(values) + (rows + 2 * (size_t)values->padding_rows) * values->stride;
}

static size_t work_size(const network *net, const operation *op) {
    if (op->code == OP_PLANES)
        return sizeof(float) * input_work_floats(MAX_SEGMENT_FRAMES, net->filters);
    if (op->code == OP_CONVOLVE && net->tensors[op->in.tensor].type == TENSOR_FLOATS)
        return sizeof(float) * op->reads.bands * op->reads.taps * op->reads.run;
    return op->code == OP_POOL ? sizeof(float) * 4 * net->channels : 0;
}

const char *spkv_graph_prepare(network *net) {
    const char *fault = check_graph(net);
    if (fault) return fault;
    arena_plan plan = {0};
    /* What is pooled outlasts the making of an embedding, so that it can be pooled again. */
    const operation *pooling = &net->operators[net->pool];
    net->tensors[pooling->in.tensor].last_use = net->operator_count;
    if (pooling->other.tensor != NO_TENSOR)
        net->tensors[pooling->other.tensor].last_use = net->operator_count;
    for (int i = 0; i < net->operator_count; i++) {
        operation *op = &net->operators[i];
        if (op->out.tensor != NO_TENSOR && net->tensors[op->out.tensor].first_use == i) {
            tensor *out = &net->tensors[op->out.tensor];
            out->offset = place(&plan, lay_out(out), out->last_use);
        }
        if (work_size(net, op)) op->work = place(&plan, work_size(net, op), i);
        release(&plan, i);
    }
    net->arena = plan.size;
    return plan.overflowed ? "the network needs too much working memory" : NULL;
}
