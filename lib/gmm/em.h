/* Training a mixture or a codebook by splitting and re-estimating. */
#ifndef SPKV_GMM_EM_H
#define SPKV_GMM_EM_H

#include <spkv.h>

#include "gmm/gmm.h"

typedef struct {
    const kernel_set *kernels;
    const float *rows;
    size_t count;
    size_t threads; /* has no effect on the result */
    uint64_t seed;
    int passes;    /* at the full size */
    bool codebook; /* LBG: each row belongs to the nearest mean alone */
    spkv_progress_callback progress;
    void *user_data;
} em_job;

/* Fills `model`, which is already placed at its final size. */
spkv_status spkv_em_train(const em_job *job, gmm *model, spkv_error *error);

#endif
