#include "frontend/vad.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "platform/embed_file.h"

enum {
    STEPS = VAD_STEPS,
    WIDTH = VAD_WIDTH,
    SHAPE_INPUTS = VAD_FILTERS * VAD_STEP,
    MOTION_INPUTS = 2 * VAD_FILTERS - 1,
    TAPS = 3
};

/* The share of a running value that outlasts a step. */
#define SWELL_KEPT 0.875F
static const float memory_kept[VAD_MEMORIES] = {0.8125F, 0.96875F};

#define SWELL_SCALE 0.4F
/* Keeps a fading value from becoming subnormal, which is slow. */
#define TINY 1e-20F

typedef struct {
    float shape[SHAPE_INPUTS][WIDTH], rise[WIDTH], bias[WIDTH];
    struct {
        float taps[TAPS][WIDTH][WIDTH], bias[WIDTH];
    } layers[VAD_LAYERS];
    float output[WIDTH], output_bias;
    float motion[MOTION_INPUTS][WIDTH];
    float memory[VAD_MEMORIES * WIDTH][WIDTH], memory_bias[WIDTH];
} vad_weights;

EMBEDDED_FILE(vad);

/* The spectrum's shape and the change in level, neither of which depends on the gain. */
static void describe_steps(vad_state *vad, const kernel_set *kernels, float *powers,
                           float shapes[STEPS * SHAPE_INPUTS], float rises[STEPS]) {
    float sums[BATCH] = {0}, gains[BATCH], levels[BATCH];
    for (int f = 0; f < VAD_FILTERS; f++)
        for (int t = 0; t < BATCH; t++) sums[t] += powers[f * BATCH + t];
    for (int t = 0; t < BATCH; t++) {
        const float *step = sums + t / VAD_STEP * VAD_STEP;
        levels[t] = (step[0] + step[1] + step[2] + step[3]) / SHAPE_INPUTS + 1e-14F;
        gains[t] = 1 / levels[t];
    }
    for (int f = 0; f < VAD_FILTERS; f++)
        for (int t = 0; t < BATCH; t++)
            powers[f * BATCH + t] = powers[f * BATCH + t] * gains[t] + 1e-4F;
    kernels->log(powers, VAD_FILTERS * BATCH);
    kernels->to_rows(powers, VAD_FILTERS, shapes);
    kernels->log(levels, BATCH);
    if (!vad->started) vad->level = levels[0];
    for (int s = 0; s < STEPS; s++) {
        float rise = levels[s * VAD_STEP] - vad->level;
        rises[s] = CLAMP(rise, -4.0F, 4.0F);
        vad->level = levels[s * VAD_STEP];
    }
}

/* How far each band has swollen above its recent level, which no microphone colours, and how
 * unlike its neighbour it moves: a voice's harmonics glide, and a note's stay. */
static void describe_motion(vad_state *vad, const float shape[SHAPE_INPUTS], float rise,
                            float motion[MOTION_INPUTS]) {
    float bands[VAD_FILTERS] = {0}, changes[VAD_FILTERS];
    for (int t = 0; t < VAD_STEP; t++)
        for (int f = 0; f < VAD_FILTERS; f++) bands[f] += shape[t * VAD_FILTERS + f] / VAD_STEP;
    if (!vad->started) memcpy(vad->bands, bands, sizeof bands);
    vad->started = true;
    for (int f = 0; f < VAD_FILTERS; f++) {
        changes[f] = bands[f] - vad->bands[f] + rise;
        vad->swells[f] = SWELL_KEPT * vad->swells[f] + SWELL_SCALE * changes[f] + TINY;
    }
    memcpy(vad->bands, bands, sizeof bands);
    memcpy(motion, vad->swells, sizeof vad->swells);
    for (int f = 1; f < VAD_FILTERS; f++)
        motion[VAD_FILTERS + f - 1] = fabsf(changes[f] - changes[f - 1]);
}

/* The last layer hears running means of the others' work, over about 0.2 s and 1.3 s. */
static void recall(vad_state *vad, const kernel_set *kernels, const vad_weights *weights,
                   float sums[STEPS][WIDTH]) {
    float means[STEPS][VAD_MEMORIES][WIDTH];
    for (int s = 0; s < STEPS; s++) {
        float now[WIDTH];
        for (int c = 0; c < WIDTH; c++) now[c] = MAX(sums[s][c], 0.0F);
        for (int c = 0; c < WIDTH; c++) sums[s][c] = now[c] + weights->memory_bias[c];
        for (int m = 0; m < VAD_MEMORIES; m++)
            for (int c = 0; c < WIDTH; c++)
                vad->memories[m][c] += (1 - memory_kept[m]) * (now[c] + TINY - vad->memories[m][c]);
        memcpy(means[s], vad->memories, sizeof vad->memories);
    }
    kernels->multiply(&means[0][0][0], &weights->memory[0][0], &sums[0][0], STEPS, WIDTH,
                      VAD_MEMORIES * WIDTH, WIDTH);
}

void spkv_vad_run(vad_state *vad, const kernel_set *kernels, float *powers, float speech[BATCH]) {
    const vad_weights *weights = (const vad_weights *)spkv_data_vad;
    float shapes[STEPS * SHAPE_INPUTS], rises[STEPS], motions[STEPS][MOTION_INPUTS],
        sums[STEPS][WIDTH];
    describe_steps(vad, kernels, powers, shapes, rises);
    for (int s = 0; s < STEPS; s++)
        describe_motion(vad, shapes + s * SHAPE_INPUTS, rises[s], motions[s]);
    for (int s = 0; s < STEPS; s++)
        for (int c = 0; c < WIDTH; c++) sums[s][c] = weights->bias[c] + rises[s] * weights->rise[c];
    kernels->multiply(shapes, &weights->shape[0][0], &sums[0][0], STEPS, WIDTH, SHAPE_INPUTS,
                      WIDTH);
    kernels->multiply(&motions[0][0], &weights->motion[0][0], &sums[0][0], STEPS, WIDTH,
                      MOTION_INPUTS, WIDTH);
    for (int l = 0; l < VAD_LAYERS; l++) {
        float(*history)[WIDTH] = vad->layers[l], (*now)[WIDTH] = history + VAD_HISTORY;
        memmove(history, history + STEPS, sizeof *history * VAD_HISTORY);
        for (int s = 0; s < STEPS; s++)
            for (int c = 0; c < WIDTH; c++) {
                now[s][c] = MAX(sums[s][c], 0.0F);
                sums[s][c] = now[s][c] + weights->layers[l].bias[c];
            }
        for (int tap = 0; tap < TAPS; tap++)
            kernels->multiply((const float *)(now - ((TAPS - 1 - tap) << l)),
                              &weights->layers[l].taps[tap][0][0], &sums[0][0], STEPS, WIDTH, WIDTH,
                              WIDTH);
    }
    recall(vad, kernels, weights, sums);
    float logits[STEPS] = {0};
    for (int c = 0; c < WIDTH; c++)
        for (int s = 0; s < STEPS; s++) logits[s] += MAX(sums[s][c], 0.0F) * weights->output[c];
    for (int s = 0; s < STEPS; s++) {
        float logit = logits[s] + weights->output_bias;
        float probability = 1 / (1 + expf(-MAX(logit, -30.0F)));
        for (int i = 0; i < VAD_STEP; i++) speech[s * VAD_STEP + i] = probability;
    }
}
