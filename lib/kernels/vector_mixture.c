/* Gaussian mixtures with one frame in each lane, so that no sum runs across a vector. */
#include "kernels/vector.h"

enum { PARTS = MIXTURE_TILE / LANES };

typedef struct {
    floats peak[PARTS], total[PARTS];
} tile_sums;

/* A short tile repeats its last row. */
INLINE void load_tile(const mixture_view *view, const float *rows, size_t count, float *tile) {
    for (size_t t = 0; t < MIXTURE_TILE; t++) {
        const float *row = rows + MIN(t, count - 1) * view->stride + view->first;
        for (int d = 0; d < view->count; d++) tile[d * MIXTURE_TILE + t] = row[d];
    }
}

/* Two vectors of frames against MIXTURE_STEP mixtures, from `first` on. */
INLINE void log_densities(const mixture_view *view, int first, const floats *x, floats *out,
                          floats peak[2]) {
    floats sums[MIXTURE_STEP][2];
    const float *scales = view->scales + first * view->stride + view->first;
    const float *centres = view->centres + first * view->stride + view->first;
    UNROLLED (w, MIXTURE_STEP) sums[w][0] = sums[w][1] = splat(view->constants[first + w]);
    for (int d = 0; d < view->count; d++, x += PARTS)
        UNROLLED (w, MIXTURE_STEP)
            UNROLLED (p, 2) {
                floats distance =
                    x[p] * scales[w * view->stride + d] - centres[w * view->stride + d];
                sums[w][p] -= distance * distance;
            }
    UNROLLED (w, MIXTURE_STEP)
        UNROLLED (p, 2) {
            out[(first + w) * PARTS + p] = sums[w][p];
            peak[p] = maximum(peak[p], sums[w][p]);
        }
}

/* With `keep`, leaves each mixture's density relative to the peak at the start of `work`. */
INLINE tile_sums sum_densities(const mixture_view *view, const float *rows, size_t count,
                               float *work, bool keep) {
    floats *densities = (floats *)work, *x = densities + view->mixtures * PARTS;
    load_tile(view, rows, count, (float *)x);
    tile_sums sums;
    for (int part = 0; part < PARTS; part += 2) {
        floats peak[2] = {splat(-3e38F), splat(-3e38F)}, total[2] = {0};
        for (int w = 0; w < view->mixtures; w += MIXTURE_STEP)
            log_densities(view, w, x + part, densities + part, peak);
        for (int w = 0; w < view->mixtures; w++)
            UNROLLED (p, 2) {
                floats density = power_of_two(densities[w * PARTS + part + p] - peak[p]);
                if (keep) densities[w * PARTS + part + p] = density;
                total[p] += density;
            }
        UNROLLED (p, 2) {
            sums.peak[part + p] = peak[p];
            sums.total[part + p] = total[p];
        }
    }
    return sums;
}

TARGET void KERNEL(likelihoods)(const mixture_view *view, const float *rows, size_t count,
                                float *out, float *work) {
    for (size_t t = 0; t < count; t += MIXTURE_TILE) {
        tile_sums sums = sum_densities(view, rows + t * view->stride, count - t, work, false);
        floats logs[PARTS];
        for (int p = 0; p < PARTS; p++)
            logs[p] = sums.peak[p] * (float)M_LN2 + natural_log(sums.total[p]);
        memcpy(out + t, logs, sizeof *out * MIN(count - t, (size_t)MIXTURE_TILE));
    }
}

TARGET void KERNEL(moments)(const mixture_view *view, const float *rows, size_t count, float *sums,
                            float *work) {
    int dimension = view->stride, stride = moment_stride(dimension);
    float *terms = work + (view->mixtures + dimension) * MIXTURE_TILE;
    for (size_t first = 0; first < count; first += MIXTURE_TILE) {
        const float *tile = rows + first * dimension;
        tile_sums densities = sum_densities(view, tile, count - first, work, true);
        float totals[MIXTURE_TILE];
        memcpy(totals, densities.total, sizeof totals);
        /* Dividing the terms, not the densities, makes posteriors at a fraction of the cost. */
        memset(terms, 0, sizeof *terms * MIXTURE_TILE * stride);
        for (size_t t = 0; t < MIN(count - first, (size_t)MIXTURE_TILE); t++) {
            const float *restrict row = tile + t * dimension;
            float *restrict term = terms + t * stride, share = 1 / totals[t];
            for (int d = 0; d < dimension; d++) {
                term[d] = row[d] * share;
                term[dimension + d] = row[d] * share * row[d];
            }
            term[2 * dimension] = share;
        }
        KERNEL(multiply)
        (work, terms, sums, view->mixtures, 2 * dimension + 1, MIXTURE_TILE, stride);
    }
}
