/* The default strategy: the network's embedding, averaged over the takes. */
#include <math.h>

#include "strategies/context.h"

_Static_assert((int)MAX_FEED_ROWS <= (int)MAX_SEGMENT_FRAMES, "a feed is run as one segment");

typedef struct {
    double speech_frames;
    double sums[]; /* pooled_sum_count() */
} embedding_state;

/* The sum of the takes' unit vectors, each weighted by its length in frames. */
typedef struct {
    float scale;
    int16_t levels[];
} embedding_payload;

static const network *network_of(const spkv_context *context) {
    return &inside(context)->model->net;
}

static spkv_status plan(const spkv_context *context, spkv_plan *sizes) {
    if (inside(context)->model->kind != MODEL_NETWORK) return SPKV_ERROR_MISMATCH;
    const network *net = network_of(context);
    sizes->state = sizeof(embedding_state) + sizeof(double) * pooled_sum_count(net);
    sizes->scratch = (uint32_t)net->arena;
    sizes->payload = sizeof(embedding_payload) + sizeof(int16_t) * net->embedding;
    sizes->embedding = (uint32_t)net->embedding;
    return SPKV_OK;
}

static void feed(const spkv_context *context, void *memory, const spkv_frames *frames) {
    embedding_state *state = memory;
    const strategy_context *own = inside(context);
    int count = (int)frames->count, first = own->again_first, end = own->again_end;
    for (int t = first; t < (end ? end : count); t++) state->speech_frames += frames->speech[t];
    const network *net = network_of(context);
    if (end)
        spkv_network_pool_again(net, own->kernels, count, first, end, state->sums,
                                context->scratch);
    else
        spkv_network_pool(net, own->kernels, frames->powers, count, own->as_recorded, state->sums,
                          context->scratch);
}

static spkv_status store(float *vector, int dimension, double weight, embedding_payload *payload) {
    float peak = 0;
    if (!spkv_all_finite(vector, (size_t)dimension)) return SPKV_ERROR_DAMAGED;
    for (int i = 0; i < dimension; i++) peak = MAX(peak, fabsf(vector[i]));
    if (peak < 1e-20F) return SPKV_ERROR_DAMAGED;
    payload->scale = (float)(peak * weight / INT16_MAX);
    for (int i = 0; i < dimension; i++)
        payload->levels[i] = (int16_t)lrintf(vector[i] / peak * INT16_MAX);
    return SPKV_OK;
}

static void enroll(const spkv_context *context, const void *memory, void *payload) {
    const embedding_state *state = memory;
    const network *net = network_of(context);
    float vector[MAX_EMBEDDING];
    spkv_network_embed(net, inside(context)->kernels, state->sums, vector, context->scratch);
    /* A payload that stays zero is refused by whoever uses it. */
    if (spkv_normalise(vector, net->embedding))
        store(vector, net->embedding, state->speech_frames, payload);
}

static spkv_status embed(const spkv_context *context, const void *memory, float *embedding) {
    const embedding_payload *payload = memory;
    for (int i = 0; i < network_of(context)->embedding; i++)
        embedding[i] = payload->scale * (float)payload->levels[i];
    return SPKV_OK;
}

static spkv_status merge(const spkv_context *context, void *payload, double weight,
                         const void *other, double other_weight) {
    int dimension = network_of(context)->embedding;
    float sum[MAX_EMBEDDING] = {0}, added[MAX_EMBEDDING] = {0};
    embed(context, payload, sum);
    embed(context, other, added);
    for (int i = 0; i < dimension; i++) sum[i] = (float)(weight * sum[i] + other_weight * added[i]);
    return store(sum, dimension, 1, payload);
}

const spkv_strategy spkv_embedding_strategy = {.size = sizeof(spkv_strategy),
                                               .version = 1,
                                               .name = "embedding",
                                               .model = "embedding",
                                               .plan = plan,
                                               .feed = feed,
                                               .enroll = enroll,
                                               .merge = merge,
                                               .embed = embed};
