#include "phrase/bands.h"

#include <math.h>

#include "base/memory.h"

enum { LEAST_FILTERS = 16 };

#define NEEDED_LOW_HZ 300.0
#define NEEDED_HIGH_HZ 3400.0
#define TRAINED_PREEMPHASIS 0.97

typedef struct {
    double hertz, gain; /* the gain is for white noise, up to a factor that all filters share */
} filter_response;

/* Mels, but for a factor and an offset. */
static double pitch_of(double hertz) { return log(700 + hertz); }

static double emphasis(double hertz, double nyquist_hz, double preemphasis) {
    return 1 + preemphasis * (preemphasis - 2 * cos(M_PI * hertz / nyquist_hz));
}

static filter_response response_of(const feature_settings *features, int filter) {
    const feature_recipe *recipe = features->recipe;
    const double *values = features->values;
    if (!recipe) {
        double width =
            exp(pitch_of(values[FEATURE_LOW_HZ]) + (filter + 1) * filter_spacing(features));
        return (filter_response){width - 700, width * emphasis(width - 700, values[FEATURE_HIGH_HZ],
                                                               values[FEATURE_PREEMPHASIS])};
    }
    const filter_row *row = &recipe->filters[filter];
    double area = 0, moment = 0;
    for (int i = 0; i < row->count; i++) {
        area += row->weights[i];
        moment += (double)row->weights[i] * (row->first + i);
    }
    double hertz = area > 0 ? moment / area * RECIPE_RATE / recipe->transform : 0;
    return (filter_response){hertz, area * emphasis(hertz, RECIPE_RATE / 2.0, recipe->preemphasis)};
}

spkv_status spkv_bands_check(const feature_settings *features, spkv_error *error) {
    const double *values = features->values;
    double filters_inside =
        (pitch_of(WORD_BANK.high_hz) - pitch_of(WORD_BANK.low_hz)) / filter_spacing(features);
    if (values[FEATURE_LOW_HZ] <= NEEDED_LOW_HZ && values[FEATURE_HIGH_HZ] >= NEEDED_HIGH_HZ &&
        filters_inside >= LEAST_FILTERS)
        return SPKV_OK;
    return FAIL(error, SPKV_ERROR_UNSUPPORTED,
                "a pass phrase needs a model whose filters span %.0f to %.0f Hz, with %d or more "
                "below %.0f Hz",
                NEEDED_LOW_HZ, NEEDED_HIGH_HZ, LEAST_FILTERS, WORD_BANK.high_hz);
}

void spkv_bands_weigh(const feature_settings *features, phrase_bank bank,
                      float weights[MAX_FILTERS][BAND_STRIDE]) {
    double lowest = pitch_of(bank.low_hz),
           spacing = (pitch_of(bank.high_hz) - lowest) / (bank.count + 1);
    double reach = fmax(spacing, filter_spacing(features)), shares[BAND_STRIDE] = {0};
    for (int f = 0; f < features->filters; f++) {
        filter_response own = response_of(features, f);
        if (!(own.gain > 0 && own.hertz > 0)) continue;
        double above_lowest = pitch_of(own.hertz) - lowest;
        double gain = (700 + own.hertz) * emphasis(own.hertz, bank.trained_hz, TRAINED_PREEMPHASIS);
        for (int b = 0; b < bank.count; b++) {
            double share = MAX(1 - fabs(above_lowest - (b + 1) * spacing) / reach, 0);
            shares[b] += share;
            weights[f][b] = (float)(share * gain / own.gain);
        }
    }
    for (int f = 0; f < features->filters; f++)
        for (int b = 0; b < bank.count; b++) weights[f][b] /= (float)MAX(shares[b], 1e-9);
}
