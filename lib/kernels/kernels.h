/* The inner loops. portable*.c define what each computes; vector*.c are the same, made fast. */
#ifndef SPKV_KERNELS_KERNELS_H
#define SPKV_KERNELS_KERNELS_H

#include <kiss_fftr.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

_Static_assert(_Generic((kiss_fft_scalar)0, float : 1, default : 0),
               "libspkv needs KissFFT for floats");

enum {
    BATCH = 16,        /* frames side by side: a "batch" is rows of BATCH floats, 64-byte aligned */
    FFT_POINTS = 128,  /* every transform is built from complex ones of this size */
    MIXTURE_STEP = 4,  /* mixtures and matrix rows come in multiples of this */
    MIXTURE_TILE = 32, /* frames that the mixture kernels hold at once */
    CHANNEL_STEP = 16, /* 8-bit weights are packed as [outputs / 16][inputs / 4][16][4] */
    ACTIVATION_MAX = 127, /* 7 bits, so that AVX2's pairwise 16-bit sums cannot saturate */
    NARROW_RUN = 32       /* inputs whose products `narrow` weights keep within 16 bits */
};

/* A real transform of `size` points, of which the first `bins` are wanted. For the vector kernels
 * the size is phases x FFT_POINTS. */
typedef struct {
    int window, size, phases, bins;
    bool keeps_mean;
    float *weights;        /* the window, then zeros to the transform's size */
    float *twiddles;       /* exp(-2 pi i k / FFT_POINTS), as pairs */
    float *rotations;      /* [phases / 2][bins][4]: what each pair of phases adds to each bin */
    float *work;           /* spectrum_work_floats() */
    kiss_fftr_cfg library; /* for the portable kernel alone */
} spectrum_plan;

static inline size_t spectrum_work_floats(const spectrum_plan *plan) {
    return (size_t)(plan->window + BATCH + 2 * FFT_POINTS + 2 * plan->bins) * BATCH;
}

/* One output of a filter bank: the weighted sum of `count` inputs from `first` on. */
typedef struct {
    int first, count;
    const float *weights;
} filter_row;

/* Diagonal Gaussians over some of a row's features. The base-2 log of a weighted density is
 * constant - sum((x * scale - centre)^2). */
typedef struct {
    int mixtures; /* a multiple of MIXTURE_STEP */
    int stride;   /* of the features, scales and centres */
    int first, count;
    const float *scales, *centres, *constants;
} mixture_view;

static inline int moment_stride(int dimension) { return (2 * dimension + 16) / 16 * 16; }

static inline size_t mixture_work_floats(int mixtures, int dimension) {
    return (size_t)(mixtures + dimension + moment_stride(dimension)) * MIXTURE_TILE;
}

/* A row of bytes stands for (byte - zero) x step. */
typedef struct {
    float step, zero;
} row_scale;

/* A convolution over [time][frequency][channel] bytes whose padding is already in place. Each
 * output is the sum over `taps` runs of `run` bytes, scaled and shifted. */
typedef struct {
    int times, bands, outputs;
    int taps, run, tap_stride;
    int in_time_stride, in_band_stride;
    int out_time_stride; /* the outputs of one time are contiguous */
    const int8_t *weights;
    const float *scales, *biases;

    /* For outputs that are rounded to 7 bits. */
    int skip_offset;          /* from a position's first input to the inputs that it adds */
    const float *skip_scales; /* NULL without a skip */

    /* For outputs that are floats. */
    const row_scale *rows; /* of the inputs of each time */
    int row_stride;
    const float *totals; /* the sum of each output's weights */
    const float *addend; /* laid out like the outputs, or NULL */
    int addend_stride;
    float floor;
    /* In each NARROW_RUN of an output's weights, those for inputs 0, 1, 4, 5, ... add up to at most
     * 258 of either sign, and so do the others. AVX2 then needs little more than half the
     * multiplications. */
    bool narrow;
} convolution;

/* Values, each scaled and shifted by its own pair unless `scales` is NULL. */
typedef struct {
    const float *values, *scales, *shifts;
    int count; /* a multiple of CHANNEL_STEP */
} affine_row;

enum { FUNCTION_NONE, FUNCTION_SIGMOID, FUNCTION_TANH, FUNCTION_SQRT, FUNCTION_END };

/* function(max((row + or x other) + offset, floor)) */
typedef struct {
    affine_row row;
    const float *other; /* or NULL */
    bool multiply;
    float offset, floor;
    int function;
} elementwise;

typedef struct {
    const char *name;
    /* Power spectra of the frames at `starts`. Reads BATCH floats past each. */
    void (*spectrum)(const spectrum_plan *plan, const float *samples, const int *starts,
                     float *batch);
    void (*filter)(const filter_row *rows, int count, const float *batch, float *out_batch);
    /* Natural logs of positive, normal values; `count` is a multiple of BATCH. */
    void (*log)(float *values, size_t count);
    /* BATCH rows of `count` values. May read the batch up to the next multiple of BATCH rows. */
    void (*to_rows)(const float *batch, int count, float *rows);
    /* c[m][n] += a[m][k] b[k][n]. Rows of b and c are `stride` long, a multiple of 16; the values
     * past n may change. m is a multiple of MIXTURE_STEP. */
    void (*multiply)(const float *a, const float *b, float *c, int m, int n, int k, int stride);
    /* Natural logs of the mixture's density at each row. */
    void (*likelihoods)(const mixture_view *view, const float *rows, size_t count, float *out,
                        float *work);
    /* Adds posterior x (row, row squared, 1) to moments[mixtures][moment_stride()]. */
    void (*moments)(const mixture_view *view, const float *rows, size_t count, float *moments,
                    float *work);
    void (*convolve_bytes)(const convolution *layer, const uint8_t *in, uint8_t *out);
    void (*convolve_floats)(const convolution *layer, const uint8_t *in, float *out);
    /* Widens range[0] to range[1] to take in the row. */
    void (*range)(const affine_row *row, float range[2]);
    /* row x gain + zero, rounded and held to 7 bits. */
    void (*quantise)(const affine_row *row, float gain, float zero, uint8_t *out);
    void (*map)(const elementwise *job, float *out);
    /* The mean over `times` rows that are `stride` apart, or else of their squared distance from
     * it. `count` is a multiple of CHANNEL_STEP. */
    void (*average)(const float *rows, int stride, int times, int count, bool variance, float *out);
    /* out[outputs] += in[inputs] x weights[inputs][outputs] */
    void (*project)(const int8_t *weights, const float *in, int inputs, int outputs, float *out);
    /* Sets sums[3][channels] to the sums of w, w x and w x^2, where w = 2^(logit x logit_scale). */
    void (*pool_bytes)(const uint8_t *values, const uint8_t *logits, float logit_scale, int times,
                       int channels, float *sums);
    /* The same for rows of floats. Without logits w is 1. With them it is exp(logit - peak), and a
     * fourth row of sums gets each channel's peak. */
    void (*pool_floats)(const float *values, int stride, const float *logits, int logit_stride,
                        int times, int channels, float *sums);
    /* Products of one 7-bit vector with `count` packed vectors; a multiple of CHANNEL_STEP. */
    void (*dot)(const int8_t *packed, size_t count, int dimension, const uint8_t *vector,
                float *products);
} kernel_set;

/* NULL if this CPU or build lacks them. Index 0 is the fastest there is. */
#define KERNEL_CHOICES "auto|portable|avx2|avx512|neon|neon-dot|wasm"
enum {
    KERNELS_AUTO,
    KERNELS_PORTABLE,
    KERNELS_AVX2,
    KERNELS_AVX512,
    KERNELS_NEON,
    KERNELS_NEON_DOT,
    KERNELS_WASM,
    KERNELS_END
};
const kernel_set *spkv_kernels(int choice);

extern const kernel_set spkv_kernels_portable, spkv_kernels_avx2, spkv_kernels_avx512,
    spkv_kernels_neon, spkv_kernels_neon_dot, spkv_kernels_wasm;

static inline size_t packed_index(size_t output, int input, int inputs) {
    return (output / CHANNEL_STEP * (size_t)inputs + (size_t)input / 4 * 4) * CHANNEL_STEP +
           output % CHANNEL_STEP * 4 + (size_t)input % 4;
}

#endif
