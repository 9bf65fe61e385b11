/* What stands behind the public context. */
#ifndef SPKV_STRATEGIES_CONTEXT_H
#define SPKV_STRATEGIES_CONTEXT_H

#include "model/model.h"

enum { MAX_FEED_ROWS = 420 };

typedef struct {
    spkv_context public;
    const spkv_model *model;
    const kernel_set *kernels;
    bool as_recorded; /* the built-in network goes without its equaliser */
    /* For a model with mixtures: room for one adapted from it, and for the kernels. */
    gmm adapted;
    float *work;
    /* Unless the end is 0, "embedding" has just been fed these same frames, and now takes only this
     * stretch of them. That costs little, since the network need not run again. */
    int again_first, again_end;
} strategy_context;

static inline strategy_context *inside(const spkv_context *context) {
    return (strategy_context *)context;
}

extern const spkv_strategy spkv_embedding_strategy, spkv_full_band_strategy,
    spkv_feature_recombination_strategy, spkv_modified_recombination_strategy,
    spkv_reliable_selection_strategy, spkv_bias_compensation_strategy;

#endif
