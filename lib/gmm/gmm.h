/* Diagonal Gaussian mixtures: likelihoods, sufficient statistics and MAP adaptation. */
#ifndef SPKV_GMM_GMM_H
#define SPKV_GMM_GMM_H

#include "kernels/kernels.h"

enum { MAX_MIXTURES = 2048 };

typedef struct {
    int mixtures, dimension, bands;
    float *weights, *means, *variances;
    /* The form that the kernels take, with constants for the whole row and then for each band. */
    float *scales, *centres, *constants;
} gmm;

/* Statistics hold, for each mixture, the sums of x and of x^2, then the count. */
static inline int statistics_stride(const gmm *model) { return 2 * model->dimension + 1; }
static inline size_t statistics_floats(const gmm *model) {
    return (size_t)model->mixtures * (size_t)statistics_stride(model);
}

typedef enum {
    ADAPT_ALL, /* as in Reynolds, Quatieri and Dunn (2000) */
    ADAPT_MEANS,
    ADAPT_NOISE /* all, with weights that move wholly to the data */
} adaptation;

/* A mixture lives in one block of this many floats, which starts with its weights. */
size_t spkv_gmm_floats(const gmm *shape);
gmm spkv_gmm_place(const gmm *shape, float *block);
/* Call after setting the weights, means and variances. */
void spkv_gmm_pack(gmm *model);

/* Of the `work` below. */
size_t spkv_gmm_work_floats(const gmm *model);
/* With `bands` above 1, writes `count` values for each band in turn (eq. 3). */
void spkv_gmm_score(const gmm *model, const kernel_set *kernels, const float *rows, size_t count,
                    int bands, float *likelihoods, float *work);
void spkv_gmm_add_statistics(const gmm *model, const kernel_set *kernels, const float *rows,
                             size_t count, float *statistics, float *work);
/* Fills and packs `adapted`. False if these cannot be statistics. */
bool spkv_gmm_adapt(const gmm *prior, const float *statistics, float relevance, adaptation kind,
                    gmm *adapted);
/* Of the model's means or variances, by its weights. */
void spkv_gmm_average(const gmm *model, const float *values, float *average);

#endif
