#include "frontend/warp.h"

#include <math.h>

#include "frontend/filters.h"

/* Of a row's mean power, as in the cepstra. */
#define RELATIVE_FLOOR 1e-6F
/* Of the typical amplitude, for a row to count in full towards the long-term spectrum. */
#define LOUD_ENOUGH 0.3F

/* Filter f peaks at position f. */
static double hertz_at(const feature_settings *settings, double position) {
    return (700 + settings->values[FEATURE_LOW_HZ]) *
               exp((position + 1) * filter_spacing(settings)) -
           700;
}

static double position_of(const feature_settings *settings, double hertz) {
    return log((700 + hertz) / (700 + settings->values[FEATURE_LOW_HZ])) /
               filter_spacing(settings) -
           1;
}

static double cepstral_weight(const feature_settings *settings, int filter, int feature) {
    if (settings->kind == FEATURES_LOG_MEL) return filter == feature;
    if (settings->kind == FEATURES_MFCC) {
        int width = settings->filters / settings->bands;
        if (filter / width != feature / settings->cepstra) return 0;
        return cosine_weight(filter % width, feature % settings->cepstra, width);
    }
    /* An LPC cepstrum is the cosine transform of the log spectrum, over hertz. The energy stays. */
    double turn = M_PI * feature, top = settings->values[FEATURE_HIGH_HZ];
    double low = hertz_at(settings, filter - 0.5) / top,
           high = hertz_at(settings, filter + 0.5) / top;
    return feature ? (sin(turn * high) - sin(turn * low)) / turn : 0;
}

bool spkv_warper_init(warper *warp, const feature_settings *settings, const kernel_set *kernels,
                      int most_rows) {
    int filters = settings->filters;
    int dimension = settings->kind == FEATURES_MEL ? 0 : settings->dimension;
    *warp = (warper){settings, kernels};
    warp->powers =
        spkv_alloc((size_t)most_rows * (filters + dimension) + filters * dimension, sizeof(float));
    if (!warp->powers) return false;
    warp->features = dimension ? warp->powers + most_rows * filters : warp->powers;
    warp->cepstral_weights = warp->powers + most_rows * (filters + dimension);
    for (int i = 0; i < filters * dimension; i++)
        warp->cepstral_weights[i] = (float)cepstral_weight(settings, i / dimension, i % dimension);
    return true;
}

void spkv_warper_free(warper *warp) { spkv_free(warp->powers); }

/* Returns the mean power. */
static float floored_logs(const warper *warp, const float *powers, float logs[MAX_FILTERS]) {
    int filters = warp->settings->filters, padded = ROUND_UP(filters, BATCH);
    float mean = 1e-20F;
    for (int f = 0; f < filters; f++) mean += powers[f] / (float)filters;
    for (int f = 0; f < filters; f++) logs[f] = powers[f] + RELATIVE_FLOOR * mean;
    for (int f = filters; f < padded; f++) logs[f] = 1;
    warp->kernels->log(logs, (size_t)padded);
    return mean;
}

static float amplitude_of(const float *powers, int filters) {
    float sum = 1e-15F;
    for (int f = 0; f < filters; f++) sum += sqrtf(powers[f]);
    return sum;
}

static void find_long_term_spectrum(const warper *warp, const spkv_frames *frames,
                                    float spectrum[MAX_FILTERS]) {
    int filters = warp->settings->filters;
    double sum = 0, squares = 0;
    for (uint32_t t = 0; t < frames->count; t++) {
        double amplitude = amplitude_of(frames->powers + t * filters, filters);
        sum += amplitude;
        squares += amplitude * amplitude;
    }
    float loud = (float)(LOUD_ENOUGH * squares / sum), total = 0, logs[MAX_FILTERS];
    for (uint32_t t = 0; t < frames->count; t++) {
        const float *powers = frames->powers + t * filters;
        float share = fminf(amplitude_of(powers, filters) / loud, 1);
        floored_logs(warp, powers, logs);
        for (int f = 0; f < filters; f++) spectrum[f] += share * share * logs[f];
        total += share * share;
    }
    for (int f = 0; f < filters; f++) spectrum[f] = expf(spectrum[f] / total);
}

/* The features move by what the change in the log powers adds to them. */
static void follow_powers(const warper *warp, const spkv_frames *frames, uint32_t t) {
    int filters = warp->settings->filters, dimension = warp->settings->dimension;
    float before[MAX_FILTERS], after[MAX_FILTERS];
    floored_logs(warp, frames->powers + t * filters, before);
    floored_logs(warp, warp->powers + t * filters, after);
    float *restrict row = warp->features + t * dimension;
    memcpy(row, frames->features + t * dimension, sizeof *row * dimension);
    for (int f = 0; f < filters; f++)
        for (int d = 0; d < dimension; d++)
            row[d] += (after[f] - before[f]) * warp->cepstral_weights[f * dimension + d];
}

spkv_frames spkv_warp(warper *warp, const spkv_frames *frames, double factor) {
    const feature_settings *settings = warp->settings;
    int filters = settings->filters;
    float spectrum[MAX_FILTERS] = {0};
    find_long_term_spectrum(warp, frames, spectrum);
    for (int f = 0; f < filters; f++) {
        double from = position_of(settings, hertz_at(settings, f) / factor);
        from = CLAMP(from, 0, filters - 1);
        int below = MIN((int)from, filters - 2);
        float lower = (float)(1 - (from - below)) * spectrum[f] / spectrum[below];
        float upper = (float)(from - below) * spectrum[f] / spectrum[below + 1];
        for (uint32_t t = 0; t < frames->count; t++) {
            const float *pair = frames->powers + t * filters + below;
            warp->powers[t * filters + f] = lower * pair[0] + upper * pair[1];
        }
    }
    for (uint32_t t = 0; settings->kind != FEATURES_MEL && t < frames->count; t++)
        follow_powers(warp, frames, t);
    return (spkv_frames){sizeof *frames, frames->count, warp->features, warp->powers,
                         frames->speech};
}
