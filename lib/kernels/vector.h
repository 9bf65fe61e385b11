/* What the files of one vector kernel set share. */
#ifndef SPKV_KERNELS_VECTOR_H
#define SPKV_KERNELS_VECTOR_H

#include "platform/vector.h"

/* Needs KERNEL, from above. */
#include "kernels/network_kernels.h"

void KERNEL(spectrum)(const spectrum_plan *plan, const float *samples, const int *starts,
                      float *batch);
void KERNEL(multiply)(const float *a, const float *b, float *c, int m, int n, int k, int stride);
void KERNEL(likelihoods)(const mixture_view *view, const float *rows, size_t count, float *out,
                         float *work);
void KERNEL(moments)(const mixture_view *view, const float *rows, size_t count, float *sums,
                     float *work);

#endif
