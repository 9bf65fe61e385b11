/* Linear-prediction cepstra. */
#ifndef SPKV_FRONTEND_LPC_H
#define SPKV_FRONTEND_LPC_H

#include "kernels/kernels.h"

/* From a batch of lags 0 to `order`, makes a batch of the log energy and cepstra 1 to `order`. */
void spkv_lpc_cepstra(const kernel_set *kernels, const float *lags, int order, float *cepstra);

#endif
