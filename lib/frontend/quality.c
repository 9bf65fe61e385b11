#include "frontend/quality.h"

#include <math.h>

enum {
    LOWEST_LEVEL_DB = -130,
    VOICING_LAG = 3, /* frames, whose windows then do not overlap */
    LEAST_SURE_FRAMES = 8,
    SURE_ONE_IN = 10,
    CLEAR_ONE_IN = 3,
    WORD_FRAMES = 60 /* so little cannot be told from a crowd */
};

#define SURE_SPEECH 0.9F
#define CLEAR_SPEECH 0.985F /* one voice, not many */
#define CROWD_RATIO 100     /* a crowd leaves no pauses so far below it */
#define LOUD_SHARE 0.3F     /* of the mean power */
#define NARROWBAND_RATIO 2e-3

/* Harmonics stand out of their neighbouring filters, and stay there for a while; the ripples of a
 * whisper do not. This correlates the ripples of the lower filters in loud frames. */
static void add_voicing(quality_sums *sums, const frame_rows *rows, int filters) {
    enum { KEPT = VOICING_LAG + 1, MOST = MAX_FILTERS / 2 };
    float ripples[KEPT][MOST], products[MOST] = {0}, squares[MOST] = {0}, loud = 0;
    float amplitudes[MOST + 2] = {0};
    bool is_loud[KEPT] = {0};
    int count = MIN(filters / 2, filters - 2);
    for (int t = 0; t < rows->count; t++)
        loud += LOUD_SHARE * rows->ranges[t][RANGE_VOICE] / (float)rows->count;
    for (int t = 0; t < rows->count; t++) {
        is_loud[t % KEPT] = rows->ranges[t][RANGE_VOICE] > loud;
        if (!is_loud[t % KEPT]) continue;
        float *now = ripples[t % KEPT], *before = ripples[(t + 1) % KEPT];
        for (int f = 0; f < count + 2; f++) amplitudes[f] = sqrtf(rows->powers[t * filters + f]);
        for (int f = 0; f < count; f++) {
            float around = (amplitudes[f] + amplitudes[f + 2]) / 2;
            now[f] = (amplitudes[f + 1] - around) / (amplitudes[f + 1] + around + 1e-15F);
        }
        for (int f = 0; is_loud[(t + 1) % KEPT] && f < count; f++) {
            products[f] += now[f] * before[f];
            squares[f] += (now[f] * now[f] + before[f] * before[f]) / 2;
        }
    }
    for (int f = 0; f < count; f++) {
        sums->ripple_products += products[f];
        sums->ripple_squares += squares[f];
    }
}

/* A float's bits are nearly its logarithm: to 0.3 dB. */
static int level_step(float power) {
    union {
        float value;
        int32_t bits;
    } number = {power};
    float decibels = ((float)number.bits / (1 << 23) - 126.95F) * 3.0103F;
    return CLAMP((int)(decibels - LOWEST_LEVEL_DB), 0, LEVEL_STEPS - 1);
}

void spkv_quality_add(quality_sums *sums, const frame_rows *rows,
                      const feature_settings *settings) {
    int dimension = settings->kind == FEATURES_MEL ? 0 : settings->dimension;
    for (int t = 0; t < rows->count; t++) {
        sums->levels[level_step(rows->ranges[t][RANGE_VOICE])]++;
        if (rows->speech[t] < SPEECH_THRESHOLD) continue;
        if (sums->speech_frames++ == 0) sums->first_frame = rows->frames[t];
        sums->last_frame = rows->frames[t];
        sums->sure_frames += rows->speech[t] >= SURE_SPEECH;
        sums->clear_frames += rows->speech[t] >= CLEAR_SPEECH;
        for (int r = 0; r < RANGE_COUNT; r++) sums->speech_ranges[r] += rows->ranges[t][r];
        for (int d = 0; d < dimension; d++) sums->features[d] += rows->features[t * dimension + d];
    }
    add_voicing(sums, rows, settings->filters);
}

/* The level that a tenth of the frames stay under. */
static double noise_power(const quality_sums *sums) {
    uint64_t total = 0, below = 0;
    for (int i = 0; i < LEVEL_STEPS; i++) total += sums->levels[i];
    int step = 0;
    while ((below += sums->levels[step]) * 10 < total) step++;
    return pow(10, (step + 0.5 + LOWEST_LEVEL_DB) / 10);
}

speech_quality spkv_quality(const quality_sums *sums) {
    /* Noise that passes for speech now and then is seldom sure. */
    if (sums->sure_frames < LEAST_SURE_FRAMES ||
        sums->sure_frames * SURE_ONE_IN < sums->speech_frames)
        return (speech_quality){0};
    const double *ranges = sums->speech_ranges;
    double ratio = ranges[RANGE_VOICE] / (double)sums->speech_frames / noise_power(sums) - 1;
    bool is_clear = sums->clear_frames * CLEAR_ONE_IN + WORD_FRAMES >= sums->speech_frames;
    return (speech_quality){
        .seconds = (float)sums->speech_frames / FRAMES_PER_SECOND,
        .snr_db = (float)(10 * log10(CLAMP(ratio, 1, 1e4))),
        .crowded = !is_clear && ratio < CROWD_RATIO,
        .voicing = (float)(sums->ripple_products / (sums->ripple_squares + 1e-9)),
        .narrowband = ranges[RANGE_ABOVE_CUTOFF] <= NARROWBAND_RATIO * ranges[RANGE_BELOW_CUTOFF]};
}
