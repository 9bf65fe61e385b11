/* What the bias between two recordings says of their voices. examples/train/bias.py fits it. */
#ifndef SPKV_STRATEGIES_BIAS_COST_H
#define SPKV_STRATEGIES_BIAS_COST_H

#include "strategies/channel.h"

/* It was fitted to the features and cells of one codebook. */
bool spkv_bias_cost_fits(const spkv_context *context);
/* To subtract from the score. Both records are of COMPENSATE_BIAS. */
float spkv_bias_cost(const spkv_context *context, const channel_record *enrolled,
                     const channel_record *heard);

#endif
