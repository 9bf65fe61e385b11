#include "phrase/sounds.h"

#include <math.h>
#include <string.h>

#include "platform/embed_file.h"

enum { WIDTH = SOUND_WIDTH, TAPS = 3, LEVEL_REACH = 12 };

static const int dilations[] = {1, 2, MOST_DILATION, 1};

#define RELATIVE_FLOOR 3e-4F
#define LOG_SCALE 0.4F

EMBEDDED_FILE(phrase);

typedef struct {
    int inputs, outputs, taps, dilation;
} layer_shape;

static int padded(int count) { return ROUND_UP(count, MIXTURE_STEP); }

void spkv_sounds_init(sound_describer *describer, const feature_settings *features,
                      const kernel_set *kernels) {
    describer->kernels = kernels;
    describer->filters = features->filters;
    spkv_bands_weigh(features, describer->band_weights);
}

/* Leaves each step's band powers in `sums`. */
static void find_bands(sound_describer *describer, const float *powers, int count) {
    int filters = describer->filters;
    memset(describer->sums, 0, sizeof(float) * padded(count) * BAND_STRIDE);
    for (int s = 0; s < count; s += MIXTURE_STEP) {
        float steps[MIXTURE_STEP * MAX_FILTERS] = {0};
        for (int i = 0; i < MIN(count - s, MIXTURE_STEP); i++, powers += STEP_ROWS * filters)
            for (int f = 0; f < filters; f++)
                steps[i * filters + f] = powers[f] + powers[filters + f];
        describer->kernels->multiply(steps, &describer->band_weights[0][0],
                                     describer->sums + s * BAND_STRIDE, MIXTURE_STEP, BAND_STRIDE,
                                     filters, BAND_STRIDE);
    }
}

/* Turns them into logs relative to the level nearby, so that the gain does not matter, and nor does
 * anything said much earlier or later. */
static void level_bands(sound_describer *describer, int count) {
    float levels[MOST_STEPS] = {0}, (*bands)[BAND_STRIDE] = (void *)describer->sums;
    for (int s = 0; s < count; s++)
        for (int b = 0; b < PHRASE_BANDS; b++) levels[s] += bands[s][b] / PHRASE_BANDS;
    for (int s = 0; s < count; s++) {
        int first = MAX(s - LEVEL_REACH, 0), end = MIN(s + LEVEL_REACH + 1, count);
        float sum = 1e-30F;
        for (int near = first; near < end; near++) sum += levels[near];
        float gain = (float)(end - first) / sum;
        for (int b = 0; b < BAND_STRIDE; b++) {
            float relative = bands[s][b] * gain;
            /* A model's own filters may make anything, and the kernel takes only normal values. */
            bands[s][b] = (relative > 0 && relative < 1e6F ? relative : 0) + RELATIVE_FLOOR;
        }
    }
    describer->kernels->log(describer->sums, (size_t)count * BAND_STRIDE);
}

/* The room for a layer's inputs, with silent steps on each side. */
static float *inputs_of(sound_describer *describer, int width, int count) {
    size_t before = (size_t)MOST_DILATION * width, after = before + (padded(count) - count) * width;
    float *inputs = describer->inputs + before;
    memset(describer->inputs, 0, sizeof(float) * before);
    memset(inputs + count * width, 0, sizeof(float) * after);
    return inputs;
}

/* Adds a convolution of `inputs` to the sums. Returns where the next layer's weights are. */
static const void *convolve(sound_describer *describer, const void *layer, layer_shape shape,
                            const float *inputs, int count) {
    int outputs = shape.outputs;
    const float *scales = layer, *biases = scales + outputs;
    const int8_t *levels = (const int8_t *)(biases + outputs);
    float *restrict sums = describer->sums, *restrict weights = describer->weights;
    for (int s = 0; s < count; s++)
        for (int c = 0; c < outputs; c++) sums[s * outputs + c] += biases[c];
    for (int tap = 0; tap < shape.taps; tap++) {
        for (int i = 0; i < shape.inputs; i++, levels += outputs)
            for (int c = 0; c < outputs; c++)
                weights[i * outputs + c] = (float)levels[c] * scales[c];
        int lead = (tap - shape.taps / 2) * shape.dilation;
        describer->kernels->multiply(inputs + lead * shape.inputs, weights, sums, padded(count),
                                     outputs, shape.inputs, outputs);
    }
    return levels;
}

static const float *rectified(sound_describer *describer, int count) {
    float *inputs = inputs_of(describer, WIDTH, count);
    for (int i = 0; i < count * WIDTH; i++) inputs[i] = MAX(describer->sums[i], 0.0F);
    return inputs;
}

static void run_network(sound_describer *describer, int count) {
    float *bands = inputs_of(describer, PHRASE_BANDS, count);
    for (int s = 0; s < count; s++)
        for (int b = 0; b < PHRASE_BANDS; b++)
            bands[s * PHRASE_BANDS + b] = describer->sums[s * BAND_STRIDE + b] * LOG_SCALE + 1;
    memset(describer->sums, 0, sizeof(float) * padded(count) * WIDTH);
    const void *layer = convolve(describer, spkv_data_phrase,
                                 (layer_shape){PHRASE_BANDS, WIDTH, TAPS, 1}, bands, count);
    for (size_t i = 0; i < COUNT_OF(dilations); i++)
        layer = convolve(describer, layer, (layer_shape){WIDTH, WIDTH, TAPS, dilations[i]},
                         rectified(describer, count), count);
    const float *inputs = rectified(describer, count);
    memset(describer->sums, 0, sizeof(float) * padded(count) * SOUND_VALUES);
    convolve(describer, layer, (layer_shape){WIDTH, SOUND_VALUES, 1, 1}, inputs, count);
}

static void put_unit(const float *outputs, int first, int end, sound_track *track, int step) {
    float squares = 1e-12F;
    for (int i = first; i < end; i++) squares += outputs[i] * outputs[i];
    float scale = 1 / sqrtf(squares);
    for (int i = first; i < end; i++) track->values[i][step] = outputs[i] * scale;
}

void spkv_sounds_describe(sound_describer *describer, const frame_rows *rows, sound_track *track) {
    int count = track->count = rows->count / STEP_ROWS;
    find_bands(describer, rows->powers, count);
    level_bands(describer, count);
    run_network(describer, count);
    for (int s = 0; s < count; s++) {
        put_unit(describer->sums + s * SOUND_VALUES, 0, WORD_VALUES, track, s);
        put_unit(describer->sums + s * SOUND_VALUES, WORD_VALUES, SOUND_VALUES, track, s);
        track->speech[s] = rows->speech[s * STEP_ROWS] >= SPEECH_THRESHOLD;
    }
}

int spkv_sounds_speech(const sound_track *track, int first, int end) {
    int steps = 0;
    for (int s = first; s < end; s++) steps += track->speech[s];
    return steps;
}
