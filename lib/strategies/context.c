/* The mixture calls that any strategy can make. */
#include "strategies/context.h"

static spkv_status check(const spkv_context *context, const float *features, const float *out) {
    if (!context || !features || !out) return SPKV_ERROR_ARGUMENT;
    return inside(context)->work ? SPKV_OK : SPKV_ERROR_MISMATCH;
}

spkv_status spkv_gmm_accumulate(const spkv_context *context, const float *features, uint32_t count,
                                float *statistics) {
    TRY(check(context, features, statistics));
    const strategy_context *own = inside(context);
    spkv_gmm_add_statistics(&own->model->mixture, own->kernels, features, count, statistics,
                            own->work);
    return SPKV_OK;
}

spkv_status spkv_gmm_likelihoods(const spkv_context *context, const float *statistics,
                                 double relevance, const float *features, uint32_t count,
                                 uint32_t bands, float *likelihoods) {
    TRY(check(context, features, likelihoods));
    if ((bands != 1 && bands != context->model->bands) || (statistics && !(relevance > 0)))
        return SPKV_ERROR_ARGUMENT;
    strategy_context *own = inside(context);
    const gmm *ubm = &own->model->mixture;
    if (statistics && !spkv_gmm_adapt(ubm, statistics, (float)relevance, ADAPT_ALL, &own->adapted))
        return SPKV_ERROR_DAMAGED;
    spkv_gmm_score(statistics ? &own->adapted : ubm, own->kernels, features, count, (int)bands,
                   likelihoods, own->work);
    return SPKV_OK;
}
