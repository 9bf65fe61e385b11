#include "features/lpc.h"

#include <string.h>

#include "features/settings.h"

/* A white floor 40 dB down keeps the recursion stable on tones and on band-limited audio. */
#define WHITE_FLOOR 1e-4F

typedef float lanes __attribute__((vector_size(4 * BATCH), may_alias));

/* Levinson-Durbin: x[n] is predicted as the sum of predictor[i] x[n - i]. */
static void find_predictor(const lanes *lags, int order, lanes *predictor) {
    lanes residual = lags[0] * (1 + WHITE_FLOOR) + 1e-20F;
    for (int i = 1; i <= order; i++) {
        lanes reflection = lags[i];
        for (int j = 1; j < i; j++) reflection -= predictor[j] * lags[i - j];
        reflection /= residual;
        for (int j = 1; 2 * j <= i; j++) {
            lanes low = predictor[j], high = predictor[i - j];
            predictor[j] = low - reflection * high;
            predictor[i - j] = high - reflection * low;
        }
        predictor[i] = reflection;
        residual *= 1 - reflection * reflection;
    }
}

void spkv_lpc_cepstra(const kernel_set *kernels, const float *lags, int order, float *cepstra) {
    lanes predictor[MAX_LPC_ORDER + 1], *out = (lanes *)cepstra;
    find_predictor((const lanes *)lags, order, predictor);
    for (int n = 1; n <= order; n++) {
        lanes sum = predictor[n];
        for (int k = 1; k < n; k++) sum += (float)k / (float)n * out[k] * predictor[n - k];
        out[n] = sum;
    }
    out[0] = *(const lanes *)lags + 1e-20F;
    kernels->log(cepstra, BATCH);
}
