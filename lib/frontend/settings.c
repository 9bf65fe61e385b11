#include "frontend/settings.h"

const spkv_option_info spkv_feature_options[FEATURE_OPTION_COUNT] = {
    CHOICE_OPTION("features", FEATURES_MFCC, "mfcc|lpcc|mel|log-mel", "what a row holds"),
    INTEGER_OPTION("filters", 33, 2, MAX_FILTERS, "mel filters (N)"),
    INTEGER_OPTION("bands", 1, 1, 16, "equal bands of filters, each with its own cepstra (M)"),
    INTEGER_OPTION("cepstra", 18, 1, MAX_FILTERS - 1, "cepstra in each band (L)"),
    NUMBER_OPTION("low-hz", 64, 0, 4000, "lower edge of the first filter"),
    NUMBER_OPTION("high-hz", 3800, 500, 8000, "upper edge of the last filter"),
    NUMBER_OPTION("frame-ms", 25, 20, 32, "length of a frame"),
    CHOICE_OPTION("frame-window", WINDOW_HAMMING, "hamming|hann", "shape of a frame"),
    NUMBER_OPTION("preemphasis", 0.97, 0, 1, "as if at a rate of twice high-hz"),
};

spkv_status spkv_features_check(feature_settings *settings, spkv_error *error) {
    const double *values = settings->values;
    for (int i = 0; i < FEATURE_OPTION_COUNT; i++)
        if (!spkv_option_allows(&spkv_feature_options[i], values[i]))
            return FAIL(error, SPKV_ERROR_OPTION, "option '%s' is out of range",
                        spkv_feature_options[i].name);
    int kind = settings->kind = (int)values[FEATURE_KIND];
    int filters = settings->filters = (int)values[FEATURE_FILTERS];
    int bands = settings->bands = (int)values[FEATURE_BANDS];
    int cepstra = settings->cepstra = (int)values[FEATURE_CEPSTRA];
    settings->dimension = kind == FEATURES_MFCC   ? bands * cepstra
                          : kind == FEATURES_LPCC ? cepstra + 1
                                                  : filters;
    if (values[FEATURE_HIGH_HZ] < values[FEATURE_LOW_HZ] + 100)
        return FAIL(error, SPKV_ERROR_OPTION, "option 'high-hz' must be 100 above 'low-hz'");
    if (filters % bands)
        return FAIL(error, SPKV_ERROR_OPTION, "option 'bands' (%d) must divide 'filters' (%d)",
                    bands, filters);
    /* Eq. 1 allows L = N / M, but that coefficient is always zero. */
    if (kind == FEATURES_MFCC && cepstra >= filters / bands)
        return FAIL(error, SPKV_ERROR_OPTION,
                    "option 'cepstra' (%d) must be less than the %d filters of a band", cepstra,
                    filters / bands);
    if (kind == FEATURES_LPCC && (bands != 1 || cepstra > MAX_LPC_ORDER))
        return FAIL(error, SPKV_ERROR_OPTION, "lpcc needs 'bands' 1 and 'cepstra' at most %d",
                    MAX_LPC_ORDER);
    return SPKV_OK;
}
