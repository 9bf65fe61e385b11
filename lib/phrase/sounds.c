#include "phrase/sounds.h"

#include <math.h>
#include <string.h>

#include "platform/embed_file.h"

enum { WIDTH = SOUND_WIDTH, TAPS = 3, LEVEL_REACH = 12 };
enum { OUTPUTS = 32 }; /* those past the words serve only in training */
_Static_assert(2 * VOICE_VALUES == SOUND_WIDTH, "one layer gives a voice and its foil");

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
    spkv_bands_weigh(features, WORD_BANK, describer->word_bands);
    spkv_bands_weigh(features, VOICE_BANK, describer->voice_bands);
}

/* Leaves each step's band powers in `sums`. */
static void find_bands(sound_describer *describer, const float *weights, const float *powers,
                       int count) {
    int filters = describer->filters;
    memset(describer->sums, 0, sizeof(float) * padded(count) * BAND_STRIDE);
    for (int s = 0; s < count; s += MIXTURE_STEP) {
        float steps[MIXTURE_STEP * MAX_FILTERS] = {0};
        for (int i = 0; i < MIN(count - s, MIXTURE_STEP); i++, powers += STEP_ROWS * filters)
            for (int f = 0; f < filters; f++)
                steps[i * filters + f] = powers[f] + powers[filters + f];
        describer->kernels->multiply(steps, weights, describer->sums + s * BAND_STRIDE,
                                     MIXTURE_STEP, BAND_STRIDE, filters, BAND_STRIDE);
    }
}

/* Bands count relative to the level nearby, so that the gain does not matter, and nor does anything
 * said much earlier or later. */
static void find_gains(sound_describer *describer, int count) {
    float levels[MOST_STEPS] = {0}, (*bands)[BAND_STRIDE] = (void *)describer->sums;
    for (int s = 0; s < count; s++)
        for (int b = 0; b < WORD_BANDS; b++) levels[s] += bands[s][b] / WORD_BANDS;
    for (int s = 0; s < count; s++) {
        int first = MAX(s - LEVEL_REACH, 0), end = MIN(s + LEVEL_REACH + 1, count);
        float sum = 1e-30F;
        for (int near = first; near < end; near++) sum += levels[near];
        describer->gains[s] = (float)(end - first) / sum;
    }
}

static void take_logs(sound_describer *describer, int count) {
    float(*bands)[BAND_STRIDE] = (void *)describer->sums;
    for (int s = 0; s < count; s++) {
        for (int b = 0; b < BAND_STRIDE; b++) {
            float relative = bands[s][b] * describer->gains[s];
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

/* Makes a layer's inputs of the band powers, and clears the sums for it. */
static const float *band_inputs(sound_describer *describer, int bands, int count) {
    float *inputs = inputs_of(describer, bands, count);
    take_logs(describer, count);
    for (int s = 0; s < count; s++)
        for (int b = 0; b < bands; b++)
            inputs[s * bands + b] = describer->sums[s * BAND_STRIDE + b] * LOG_SCALE + 1;
    memset(describer->sums, 0, sizeof(float) * padded(count) * WIDTH);
    return inputs;
}

/* Returns where the voice's weights are. */
static const void *describe_words(sound_describer *describer, sound_track *track) {
    int count = track->count;
    const void *layer =
        convolve(describer, spkv_data_phrase, (layer_shape){WORD_BANDS, WIDTH, TAPS, 1},
                 band_inputs(describer, WORD_BANDS, count), count);
    for (size_t i = 0; i < COUNT_OF(dilations); i++)
        layer = convolve(describer, layer, (layer_shape){WIDTH, WIDTH, TAPS, dilations[i]},
                         rectified(describer, count), count);
    const float *inputs = rectified(describer, count);
    memset(describer->sums, 0, sizeof(float) * padded(count) * OUTPUTS);
    layer = convolve(describer, layer, (layer_shape){WIDTH, OUTPUTS, 1, 1}, inputs, count);
    for (int s = 0; s < count; s++) {
        const float *outputs = describer->sums + s * OUTPUTS;
        float squares = 1e-12F;
        for (int i = 0; i < WORD_VALUES; i++) squares += outputs[i] * outputs[i];
        float scale = 1 / sqrtf(squares);
        for (int i = 0; i < WORD_VALUES; i++) track->words[i][s] = outputs[i] * scale;
    }
    return layer;
}

/* `outputs` are each step's voice and then its foil's. Their means are left out, as in a match. */
static float track_nearness(const float *outputs, const sound_track *track) {
    float steps = (float)spkv_sounds_speech(track, 0, track->count), means[WIDTH] = {0};
    for (int s = 0; s < track->count; s++)
        for (int i = 0; track->speech[s] && i < WIDTH; i++)
            means[i] += outputs[s * WIDTH + i] / steps;
    float product = 0, squares = 1e-6F, foil_squares = 1e-6F;
    for (int s = 0; s < track->count; s++, outputs += WIDTH)
        for (int i = 0; track->speech[s] && i < VOICE_VALUES; i++) {
            float own = outputs[i] - means[i],
                  foil = outputs[VOICE_VALUES + i] - means[VOICE_VALUES + i];
            product += own * foil;
            squares += own * own;
            foil_squares += foil * foil;
        }
    return product / sqrtf(squares * foil_squares);
}

/* A projection of the spectrum, less what it is on average for these words. */
static void describe_voice(sound_describer *describer, const void *layer, sound_track *track) {
    int count = track->count;
    layer = convolve(describer, layer, (layer_shape){VOICE_BANDS, WIDTH, 1, 1},
                     band_inputs(describer, VOICE_BANDS, count), count);
    float *words = inputs_of(describer, WORD_VALUES, count);
    for (int s = 0; s < count; s++)
        for (int i = 0; i < WORD_VALUES; i++) words[s * WORD_VALUES + i] = track->words[i][s];
    convolve(describer, layer, (layer_shape){WORD_VALUES, WIDTH, 1, 1}, words, count);
    for (int s = 0; s < count; s++)
        memcpy(track->voice[s], describer->sums + s * WIDTH, sizeof *track->voice);
    track->nearness = track_nearness(describer->sums, track);
}

void spkv_sounds_describe(sound_describer *describer, const frame_rows *rows, sound_track *track) {
    int count = track->count = rows->count / STEP_ROWS;
    for (int s = 0; s < count; s++)
        track->speech[s] = rows->speech[s * STEP_ROWS] >= SPEECH_THRESHOLD;
    find_bands(describer, describer->word_bands[0], rows->powers, count);
    find_gains(describer, count);
    const void *voice_layers = describe_words(describer, track);
    find_bands(describer, describer->voice_bands[0], rows->powers, count);
    describe_voice(describer, voice_layers, track);
}

int spkv_sounds_speech(const sound_track *track, int first, int end) {
    int steps = 0;
    for (int s = first; s < end; s++) steps += track->speech[s];
    return steps;
}
