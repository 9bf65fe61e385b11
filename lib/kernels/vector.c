/* The small vector kernels and the table of all. Each vector*.c is built once per instruction set.
 */
#include "kernels/vector.h"

TARGET static void filter(const filter_row *rows, int count, const float *batch, float *out_batch) {
    enum { PARTS = BATCH / LANES };
    for (int r = 0; r < count; r++) {
        const floats *in = (const floats *)(batch + rows[r].first * BATCH);
        floats sums[PARTS] = {0};
        for (int i = 0; i < rows[r].count; i++)
            UNROLLED (p, PARTS) sums[p] += rows[r].weights[i] * in[i * PARTS + p];
        UNROLLED (p, PARTS) AT(out_batch + r * BATCH + p * LANES) = sums[p];
    }
}

TARGET static void logarithms(float *values, size_t count) {
    for (size_t i = 0; i < count; i += LANES) AT(values + i) = natural_log(AT(values + i));
}

TARGET static void to_rows(const float *batch, int count, float *rows) {
    if (count < LANES) {
        spkv_kernels_portable.to_rows(batch, count, rows);
        return;
    }
    for (int t = 0; t < BATCH; t += LANES)
        for (int next = 0; next < count; next += LANES) {
            int first = MIN(next, count - LANES); /* the last block overlaps its neighbour */
            floats block[LANES];
            UNROLLED (i, LANES) block[i] = AT(batch + (first + i) * BATCH + t);
            transpose(block);
            UNROLLED (i, LANES) AT(rows + (t + i) * count + first) = block[i];
        }
}

INLINE void multiply_tile(const float *a, const float *b, float *c, int k, int stride, int width) {
    floats sums[MIXTURE_STEP][3];
    UNROLLED (r, MIXTURE_STEP)
        UNROLLED (v, width) sums[r][v] = AT(c + r * stride + v * LANES);
    for (int i = 0; i < k; i++, b += stride)
        UNROLLED (r, MIXTURE_STEP)
            UNROLLED (v, width) sums[r][v] += a[r * k + i] * AT(b + v * LANES);
    UNROLLED (r, MIXTURE_STEP)
        UNROLLED (v, width) AT(c + r * stride + v * LANES) = sums[r][v];
}

TARGET void KERNEL(multiply)(const float *a, const float *b, float *c, int m, int n, int k,
                             int stride) {
    for (int r = 0; r < m; r += MIXTURE_STEP, a += MIXTURE_STEP * k, c += MIXTURE_STEP * stride)
        for (int j = 0; j < n;) {
            int left = (n - j + LANES - 1) / LANES, width = left == 4 ? 2 : MIN(left, 3);
            if (width == 3) multiply_tile(a, b + j, c + j, k, stride, 3);
            else if (width == 2) multiply_tile(a, b + j, c + j, k, stride, 2);
            else multiply_tile(a, b + j, c + j, k, stride, 1);
            j += width * LANES;
        }
}

const kernel_set KERNEL(kernels) = {KERNEL_SET_NAME,     KERNEL(spectrum), filter,
                                    logarithms,          to_rows,          KERNEL(multiply),
                                    KERNEL(likelihoods), KERNEL(moments),  NETWORK_KERNELS};
