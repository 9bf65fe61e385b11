#include <string.h>

#include "strategies/context.h"

static const spkv_strategy *const strategies[] = {
#ifdef SPKV_STRATEGY_EMBEDDING
    &spkv_embedding_strategy,
#endif
#ifdef SPKV_STRATEGY_FULL_BAND
    &spkv_full_band_strategy,
#endif
#ifdef SPKV_STRATEGY_FEATURE_RECOMBINATION
    &spkv_feature_recombination_strategy,
#endif
#ifdef SPKV_STRATEGY_MODIFIED_RECOMBINATION
    &spkv_modified_recombination_strategy,
#endif
#ifdef SPKV_STRATEGY_RELIABLE_SELECTION
    &spkv_reliable_selection_strategy,
#endif
#ifdef SPKV_STRATEGY_BIAS_COMPENSATION
    &spkv_bias_compensation_strategy,
#endif
    NULL};

const spkv_strategy *spkv_strategy_at(uint32_t index) {
    return index < COUNT_OF(strategies) ? strategies[index] : NULL;
}

const spkv_strategy *spkv_strategy_find(const char *name) {
    for (const spkv_strategy *const *next = strategies; name && *next; next++)
        if (strcmp((*next)->name, name) == 0) return *next;
    return NULL;
}
