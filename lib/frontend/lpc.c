#include "frontend/lpc.h"

#include <string.h>

#include "frontend/settings.h"

/* A white floor 40 dB down keeps the recursion stable on tones and on band-limited audio. */
#define WHITE_FLOOR 1e-4F

/* One value for each frame of a batch. */
typedef float lanes[BATCH];

/* Levinson-Durbin: x[n] is predicted as the sum of predictor[i] x[n - i]. */
static void find_predictor(const lanes *restrict lags, int order, lanes *restrict predictor) {
    lanes residual, reflection;
    for (int t = 0; t < BATCH; t++) residual[t] = lags[0][t] * (1 + WHITE_FLOOR) + 1e-20F;
    for (int i = 1; i <= order; i++) {
        memcpy(reflection, lags[i], sizeof reflection);
        for (int j = 1; j < i; j++)
            for (int t = 0; t < BATCH; t++) reflection[t] -= predictor[j][t] * lags[i - j][t];
        for (int t = 0; t < BATCH; t++) reflection[t] /= residual[t];
        for (int j = 1; 2 * j <= i; j++) {
            lanes low, high;
            memcpy(low, predictor[j], sizeof low);
            memcpy(high, predictor[i - j], sizeof high);
            for (int t = 0; t < BATCH; t++) predictor[j][t] = low[t] - reflection[t] * high[t];
            for (int t = 0; t < BATCH; t++) predictor[i - j][t] = high[t] - reflection[t] * low[t];
        }
        memcpy(predictor[i], reflection, sizeof reflection);
        for (int t = 0; t < BATCH; t++) residual[t] *= 1 - reflection[t] * reflection[t];
    }
}

void spkv_lpc_cepstra(const kernel_set *kernels, const float *lags, int order, float *cepstra) {
    lanes predictor[MAX_LPC_ORDER + 1], sum, *out = (lanes *)cepstra;
    find_predictor((const lanes *)lags, order, predictor);
    for (int n = 1; n <= order; n++) {
        memcpy(sum, predictor[n], sizeof sum);
        for (int k = 1; k < n; k++)
            for (int t = 0; t < BATCH; t++)
                sum[t] += (float)k / (float)n * out[k][t] * predictor[n - k][t];
        memcpy(out[n], sum, sizeof sum);
    }
    for (int t = 0; t < BATCH; t++) cepstra[t] = lags[t] + 1e-20F;
    kernels->log(cepstra, BATCH);
}
