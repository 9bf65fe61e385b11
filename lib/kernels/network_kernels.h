/* The kernels of a network, under the names that the includer's KERNEL(name) gives them. */
#ifndef SPKV_KERNELS_NETWORK_KERNELS_H
#define SPKV_KERNELS_NETWORK_KERNELS_H

#include "kernels/kernels.h"

void KERNEL(convolve_bytes)(const convolution *layer, const uint8_t *in, uint8_t *out);
void KERNEL(convolve_floats)(const convolution *layer, const uint8_t *in, float *out);
void KERNEL(range)(const affine_row *row, float range[2]);
void KERNEL(quantise)(const affine_row *row, float gain, float zero, uint8_t *out);
void KERNEL(map)(const elementwise *job, float *out);
void KERNEL(average)(const float *rows, int stride, int times, int count, bool variance,
                     float *out);
void KERNEL(project)(const int8_t *weights, const float *in, int inputs, int outputs, float *out);
void KERNEL(pool_bytes)(const uint8_t *values, const uint8_t *logits, float logit_scale, int times,
                        int channels, float *sums);
void KERNEL(pool_floats)(const float *values, int stride, const float *logits, int logit_stride,
                         int times, int channels, float *sums);
void KERNEL(dot)(const int8_t *packed, size_t count, int dimension, const uint8_t *vector,
                 float *products);

/* In the order of a kernel_set. */
#define NETWORK_KERNELS                                                                            \
    KERNEL(convolve_bytes), KERNEL(convolve_floats), KERNEL(range), KERNEL(quantise), KERNEL(map), \
        KERNEL(average), KERNEL(project), KERNEL(pool_bytes), KERNEL(pool_floats), KERNEL(dot)

#endif
