#include "frontend/quality.h"

#include <math.h>

enum {
    SOUND_GROUPS = 9, /* of filters; each neighbouring pair gives one bit of a cell */
    SOUND_SAMPLES = 224,
    LOWEST_LEVEL_DB = -130,
    FALL_FRAMES = 4,
    STEEPEST_FALL_DB = 20,
    LEAST_SURE_FRAMES = 8,
    SURE_ONE_IN = 10,
    CLEAR_ONE_IN = 3,
    WORD_FRAMES = 60 /* so little cannot be told from a crowd */
};

#define SURE_SPEECH 0.9F
#define CLEAR_SPEECH 0.985F /* one voice, not many */
#define NARROWBAND_RATIO 2e-3

/* Counts every other speech frame by which of its slopes are steeper than their means. */
static void count_sounds(quality_sums *sums, const kernel_set *kernels, const frame_rows *rows,
                         int filters) {
    float logs[SOUND_SAMPLES * SOUND_GROUPS], means[SOUND_GROUPS] = {0};
    int count = 0, width = MAX(filters / SOUND_GROUPS, 1);
    for (int t = 0; t < rows->count && count < SOUND_SAMPLES; t += 2) {
        if (rows->speech[t] < SPEECH_THRESHOLD) continue;
        for (int g = 0; g < SOUND_GROUPS; g++) {
            const float *group = rows->powers + t * filters + g * filters / SOUND_GROUPS;
            float sum = 1e-20F;
            for (int f = 0; f < width; f++) sum += group[f];
            logs[count * SOUND_GROUPS + g] = sum;
        }
        count++;
    }
    int padded = ROUND_UP(count * SOUND_GROUPS, BATCH);
    for (int i = count * SOUND_GROUPS; i < padded; i++) logs[i] = 1;
    kernels->log(logs, (size_t)padded);
    for (int t = 0; t < count; t++)
        for (int g = 0; g < SOUND_GROUPS; g++)
            means[g] += logs[t * SOUND_GROUPS + g] / (float)count;
    for (const float *x = logs; x < logs + count * SOUND_GROUPS; x += SOUND_GROUPS) {
        int cell = 0;
        for (int g = 1; g < SOUND_GROUPS; g++)
            cell = cell * 2 + (x[g] - x[g - 1] > means[g] - means[g - 1]);
        sums->sounds[cell]++;
    }
}

static void add_colours(quality_sums *sums, const kernel_set *kernels, const frame_rows *rows,
                        const feature_settings *settings) {
    bool powers = settings->kind == FEATURES_MEL;
    int dimension = settings->dimension;
    float totals[MAX_FILTERS] = {0}, logs[MAX_FILTERS];
    for (int t = 0; t < rows->count; t++) {
        if (rows->speech[t] < SPEECH_THRESHOLD) continue;
        const float *row = rows->features + t * dimension;
        if (powers) {
            for (int d = 0; d < dimension; d++) logs[d] = row[d] + 1e-20F;
            kernels->log(logs, (size_t)dimension);
            row = logs;
        }
        for (int d = 0; d < dimension; d++) totals[d] += row[d];
    }
    for (int d = 0; d < dimension - powers; d++)
        sums->colours[d] += powers ? totals[d + 1] - totals[d] : totals[d];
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

void spkv_quality_add(quality_sums *sums, const kernel_set *kernels, const frame_rows *rows,
                      const feature_settings *settings) {
    int recent[FALL_FRAMES] = {0};
    for (int t = 0; t < rows->count; t++) {
        int level = level_step(rows->ranges[t][RANGE_VOICE]);
        int fall = CLAMP(recent[t % FALL_FRAMES] - level, 0, STEEPEST_FALL_DB);
        recent[t % FALL_FRAMES] = level;
        sums->levels[level]++;
        if (rows->speech[t] < SPEECH_THRESHOLD) continue;
        sums->falls += fall * fall * fall * fall;
        if (sums->speech_frames++ == 0) sums->first_frame = rows->frames[t];
        sums->last_frame = rows->frames[t];
        sums->sure_frames += rows->speech[t] >= SURE_SPEECH;
        sums->clear_frames += rows->speech[t] >= CLEAR_SPEECH;
        for (int r = 0; r < RANGE_COUNT; r++) sums->speech_ranges[r] += rows->ranges[t][r];
    }
    count_sounds(sums, kernels, rows, settings->filters);
    add_colours(sums, kernels, rows, settings);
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
    /* In a crowd the other voices are the noise, however quiet its lulls are. */
    if (sums->clear_frames * CLEAR_ONE_IN + WORD_FRAMES < sums->speech_frames) ratio = 1;
    return (speech_quality){.seconds = (float)sums->speech_frames / FRAMES_PER_SECOND,
                            .snr_db = (float)(10 * log10(CLAMP(ratio, 1, 1e4))),
                            .fall_db = (float)sqrt(sqrt(sums->falls / (double)sums->speech_frames)),
                            .narrowband = ranges[RANGE_ABOVE_CUTOFF] <=
                                          NARROWBAND_RATIO * ranges[RANGE_BELOW_CUTOFF]};
}

float spkv_sound_variety(const float counts[SOUND_CELLS]) {
    /* The inverse of the chance that two frames share a cell. */
    float total = 0, squares = 0;
    for (int i = 0; i < SOUND_CELLS; i++) {
        total += counts[i];
        squares += counts[i] * counts[i];
    }
    return squares > 0 ? total * total / squares : 1;
}
