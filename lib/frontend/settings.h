/* What the extractor computes. The values are the feature options, in a model's saved order. */
#ifndef SPKV_FRONTEND_SETTINGS_H
#define SPKV_FRONTEND_SETTINGS_H

#include "base/options.h"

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

typedef struct {
    double values[FEATURE_OPTION_COUNT];
    /* The rest is filled by spkv_features_check. */
    int kind, filters, bands, cepstra, dimension;
} feature_settings;

extern const spkv_option_info spkv_feature_options[FEATURE_OPTION_COUNT];

/* Checks each value and how they fit together. */
spkv_status spkv_features_check(feature_settings *settings, spkv_error *error);

#endif
