/* Linear maps of a spectrum: mel filters, cosine transforms and autocorrelation. */
#ifndef SPKV_FRONTEND_FILTERS_H
#define SPKV_FRONTEND_FILTERS_H

#include <math.h>

#include "kernels/kernels.h"

typedef struct {
    int count;
    filter_row *rows; /* one allocation, with the weights */
} filter_bank;

typedef struct {
    int bins;
    double bin_hz, nyquist_hz;
} frequency_grid;

/* Each is false if memory is short. Pre-emphasis is that of a signal sampled at 2 x high_hz. */
bool spkv_mel_bank(filter_bank *bank, frequency_grid grid, int filters, double low_hz,
                   double high_hz, double preemphasis);
/* Lags 0 to `order` of a signal sampled at 2 x high_hz. */
bool spkv_autocorrelation_bank(filter_bank *bank, frequency_grid grid, int order, double high_hz,
                               double preemphasis);
/* Eq. 1 of the sub-band paper: what a band's filter adds to coefficient `cepstrum` + 1. */
static inline double cosine_weight(int filter, int cepstrum, int width) {
    return sqrt(2.0 / width) * cos((filter + 0.5) * (cepstrum + 1) * M_PI / width);
}

/* Coefficients 1 to `cepstra` of each band. */
bool spkv_cosine_bank(filter_bank *bank, int filters, int bands, int cepstra);
bool spkv_copied_bank(filter_bank *bank, const filter_row *rows, int count);
/* The power between each pair of edges. */
bool spkv_range_bank(filter_bank *bank, frequency_grid grid, const double (*edges_hz)[2],
                     int count);

#endif
