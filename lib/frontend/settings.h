/* What the extractor computes. The values are the feature options. */
#ifndef SPKV_FRONTEND_SETTINGS_H
#define SPKV_FRONTEND_SETTINGS_H

#include <math.h>

#include "base/options.h"
#include "kernels/kernels.h"

enum { FEATURES_MFCC, FEATURES_LPCC, FEATURES_MEL, FEATURES_LOG_MEL };
enum { WINDOW_HAMMING, WINDOW_HANN };
enum { MAX_FILTERS = 128, MAX_LPC_ORDER = 32 };

enum {
    FEATURE_KIND,
    FEATURE_FILTERS,
    FEATURE_BANDS,
    FEATURE_CEPSTRA,
    FEATURE_LOW_HZ,
    FEATURE_HIGH_HZ,
    FEATURE_FRAME_MS,
    FEATURE_WINDOW,
    FEATURE_PREEMPHASIS,
    FEATURE_OPTION_COUNT
};

enum { RECIPE_RATE = 16000, RECIPE_FRAME_MS = 25, RECIPE_FRAME = 400, MAX_RECIPE_TRANSFORM = 512 };

/* Another toolkit's mel powers, step by step. It points into a model. */
typedef struct {
    int transform; /* points */
    bool removes_mean;
    float preemphasis;
    const float *window; /* [RECIPE_FRAME], with the samples' scale in it */
    filter_row filters[MAX_FILTERS];
} feature_recipe;

typedef struct {
    double values[FEATURE_OPTION_COUNT];
    /* If there is one, it makes the powers. The values then give their count and edges, and the
     * frames of the VAD. */
    const feature_recipe *recipe;
    /* The rest is filled by spkv_features_check. */
    int kind, filters, bands, cepstra, dimension;
} feature_settings;

extern const spkv_option_info spkv_feature_options[FEATURE_OPTION_COUNT];

/* Checks each value and how they fit together. */
spkv_status spkv_features_check(feature_settings *settings, spkv_error *error);

/* Equal steps in mel are equal ratios of 700 + hertz. This is the log of that between two filters.
 */
static inline double filter_spacing(const feature_settings *settings) {
    const double *values = settings->values;
    return log((700 + values[FEATURE_HIGH_HZ]) / (700 + values[FEATURE_LOW_HZ])) /
           (settings->filters + 1);
}

#endif
