#include "frontend/filters.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

/* Returns the room for the weights. */
static float *new_bank(filter_bank *bank, int count, int weights) {
    bank->count = count;
    bank->rows = spkv_alloc(1, sizeof(filter_row) * count + sizeof(float) * weights);
    return bank->rows ? (float *)(bank->rows + count) : NULL;
}

/* A bin stands for the hertz around it, so a filter has the same area and centre at every rate. */
static double cell_edge(frequency_grid grid, int bin) {
    return fmin((bin - 0.5) * grid.bin_hz, grid.nyquist_hz);
}

static filter_row row_between(frequency_grid grid, double low_hz, double high_hz,
                              const float *weights) {
    int first = MIN((int)lround(low_hz / grid.bin_hz), grid.bins);
    int end = MIN((int)lround(high_hz / grid.bin_hz) + 1, grid.bins);
    return (filter_row){first, end - first, weights};
}

static double share_between(frequency_grid grid, int bin, double low_hz, double high_hz) {
    double width = fmin(cell_edge(grid, bin + 1), high_hz) - fmax(cell_edge(grid, bin), low_hz);
    return fmax(width, 0) / grid.bin_hz;
}

static double emphasis(double hertz, double high_hz, double preemphasis) {
    return 1 + preemphasis * preemphasis - 2 * preemphasis * cos(M_PI * hertz / high_hz);
}

static double triangle_area_below(double hertz, const double corners[3]) {
    double rise = CLAMP(hertz, corners[0], corners[1]) - corners[0];
    double fall = corners[2] - CLAMP(hertz, corners[1], corners[2]);
    double left = corners[1] - corners[0], right = corners[2] - corners[1];
    return rise * rise / (2 * left) + (right * right - fall * fall) / (2 * right);
}

bool spkv_mel_bank(filter_bank *bank, frequency_grid grid, int filters, double low_hz,
                   double high_hz, double preemphasis) {
    float *weights = new_bank(bank, filters, 2 * (grid.bins + filters));
    if (!weights) return false;
    /* Equal steps in mel are equal ratios of 700 + hertz. */
    double ratio = pow((700 + high_hz) / (700 + low_hz), 1.0 / (filters + 1));
    double corners[3] = {0, low_hz, (700 + low_hz) * ratio - 700};
    for (int f = 0; f < filters; f++) {
        corners[0] = corners[1];
        corners[1] = corners[2];
        corners[2] = (700 + corners[1]) * ratio - 700;
        filter_row row = bank->rows[f] = row_between(grid, corners[0], corners[2], weights);
        for (int k = row.first; k < row.first + row.count; k++) {
            double area = triangle_area_below(cell_edge(grid, k + 1), corners) -
                          triangle_area_below(cell_edge(grid, k), corners);
            *weights++ =
                (float)(area / grid.bin_hz * emphasis(k * grid.bin_hz, high_hz, preemphasis));
        }
    }
    return true;
}

bool spkv_autocorrelation_bank(filter_bank *bank, frequency_grid grid, int order, double high_hz,
                               double preemphasis) {
    float *weights = new_bank(bank, order + 1, (order + 1) * grid.bins);
    if (!weights) return false;
    for (int lag = 0; lag <= order; lag++) {
        filter_row row = bank->rows[lag] = row_between(grid, 0, high_hz, weights);
        for (int k = 0; k < row.count; k++) {
            double hertz = k * grid.bin_hz;
            *weights++ =
                (float)(share_between(grid, k, 0, high_hz) * emphasis(hertz, high_hz, preemphasis) *
                        cos(M_PI * lag * hertz / high_hz));
        }
    }
    return true;
}

bool spkv_cosine_bank(filter_bank *bank, int filters, int bands, int cepstra) {
    int width = filters / bands;
    float *weights = new_bank(bank, bands * cepstra, cepstra * width);
    if (!weights) return false;
    for (int j = 0; j < cepstra; j++, weights += width) {
        for (int n = 0; n < width; n++) weights[n] = (float)cosine_weight(n, j, width);
        for (int band = 0; band < bands; band++)
            bank->rows[band * cepstra + j] = (filter_row){band * width, width, weights};
    }
    return true;
}

bool spkv_copied_bank(filter_bank *bank, const filter_row *rows, int count) {
    int total = 0;
    for (int i = 0; i < count; i++) total += rows[i].count;
    float *weights = new_bank(bank, count, total);
    if (!weights) return false;
    for (int i = 0; i < count; weights += rows[i++].count) {
        memcpy(weights, rows[i].weights, sizeof *weights * rows[i].count);
        bank->rows[i] = (filter_row){rows[i].first, rows[i].count, weights};
    }
    return true;
}

bool spkv_range_bank(filter_bank *bank, frequency_grid grid, const double (*edges_hz)[2],
                     int count) {
    float *weights = new_bank(bank, count, count * grid.bins);
    if (!weights) return false;
    for (int i = 0; i < count; i++) {
        filter_row row = bank->rows[i] = row_between(grid, edges_hz[i][0], edges_hz[i][1], weights);
        for (int k = row.first; k < row.first + row.count; k++)
            *weights++ = (float)share_between(grid, k, edges_hz[i][0], edges_hz[i][1]);
    }
    return true;
}
