/* Plain C: what CPUs without vector kernels run, and what those kernels are tested against. */
#include <math.h>
#include <string.h>

#include "base/memory.h"

#define KERNEL(name) spkv_##name##_portable
#include "kernels/network_kernels.h"

static void spectrum(const spectrum_plan *plan, const float *samples, const int *starts,
                     float *batch) {
    int size = plan->size;
    float *frame = plan->work;
    kiss_fft_cpx *bins = (kiss_fft_cpx *)(frame + size);
    memset(frame, 0, sizeof *frame * (size_t)size);
    for (int t = 0; t < BATCH; t++) {
        const float *x = samples + starts[t];
        double sum = 0;
        for (int n = 0; n < plan->window; n++) sum += x[n];
        float mean = plan->keeps_mean ? 0 : (float)(sum / plan->window);
        for (int n = 0; n < plan->window; n++) frame[n] = (x[n] - mean) * plan->weights[n];
        kiss_fftr(plan->library, frame, bins);
        for (int k = 0; k < plan->bins; k++)
            batch[k * BATCH + t] = bins[k].r * bins[k].r + bins[k].i * bins[k].i;
    }
}

static void filter(const filter_row *rows, int count, const float *batch, float *out_batch) {
    for (int r = 0; r < count; r++) {
        float sums[BATCH] = {0};
        for (int i = 0; i < rows[r].count; i++)
            for (int t = 0; t < BATCH; t++)
                sums[t] += rows[r].weights[i] * batch[(rows[r].first + i) * BATCH + t];
        memcpy(out_batch + r * BATCH, sums, sizeof sums);
    }
}

static void logarithms(float *values, size_t count) {
    for (size_t i = 0; i < count; i++) values[i] = logf(values[i]);
}

static void to_rows(const float *batch, int count, float *rows) {
    for (int t = 0; t < BATCH; t++)
        for (int i = 0; i < count; i++) rows[t * count + i] = batch[i * BATCH + t];
}

static void multiply(const float *a, const float *b, float *c, int m, int n, int k, int stride) {
    for (int row = 0; row < m; row++)
        for (int i = 0; i < k; i++)
            for (int j = 0; j < n; j++) c[row * stride + j] += a[row * k + i] * b[i * stride + j];
}

/* Returns the natural log of the density, and leaves each mixture's posterior. */
static float find_posteriors(const mixture_view *view, const float *row, float *posteriors) {
    float peak = -INFINITY, total = 0;
    for (int w = 0; w < view->mixtures; w++) {
        float value = view->constants[w];
        for (int d = view->first; d < view->first + view->count; d++) {
            int i = w * view->stride + d;
            float distance = row[d] * view->scales[i] - view->centres[i];
            value -= distance * distance;
        }
        posteriors[w] = value;
        peak = MAX(peak, value);
    }
    for (int w = 0; w < view->mixtures; w++)
        total += posteriors[w] = exp2f(MAX(posteriors[w] - peak, -60.0F));
    for (int w = 0; w < view->mixtures; w++) posteriors[w] /= total;
    return peak * (float)M_LN2 + logf(total);
}

static void likelihoods(const mixture_view *view, const float *rows, size_t count, float *out,
                        float *work) {
    for (size_t t = 0; t < count; t++)
        out[t] = find_posteriors(view, rows + t * view->stride, work);
}

static void moments(const mixture_view *view, const float *rows, size_t count, float *sums,
                    float *work) {
    int dimension = view->stride;
    for (const float *row = rows; row < rows + count * dimension; row += dimension) {
        find_posteriors(view, row, work);
        for (int w = 0; w < view->mixtures; w++) {
            float *sum = sums + w * moment_stride(dimension);
            for (int d = 0; d < dimension; d++) {
                sum[d] += work[w] * row[d];
                sum[dimension + d] += work[w] * row[d] * row[d];
            }
            sum[2 * dimension] += work[w];
        }
    }
}

const kernel_set spkv_kernels_portable = {"portable", spectrum,    filter,  logarithms,     to_rows,
                                          multiply,   likelihoods, moments, NETWORK_KERNELS};
