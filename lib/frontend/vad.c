#include "frontend/vad.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "platform/embed_file.h"

enum { STEPS = VAD_STEPS, WIDTH = VAD_WIDTH, SHAPE_INPUTS = VAD_FILTERS * VAD_STEP, TAPS = 3 };

typedef struct {
    float shape[SHAPE_INPUTS][WIDTH], rise[WIDTH], bias[WIDTH];
    struct {
        float taps[TAPS][WIDTH][WIDTH], bias[WIDTH];
    } layers[VAD_LAYERS];
    float output[WIDTH], output_bias;
} vad_weights;

EMBED_FILE(vad_file, SPKV_DATA_DIR "/vad.weights");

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
    vad->started = true;
    for (int s = 0; s < STEPS; s++) {
        float rise = levels[s * VAD_STEP] - vad->level;
        rises[s] = CLAMP(rise, -4.0F, 4.0F);
        vad->level = levels[s * VAD_STEP];
    }
}

void spkv_vad_run(vad_state *vad, const kernel_set *kernels, float *powers, float speech[BATCH]) {
    const vad_weights *weights = (const vad_weights *)vad_file;
    float shapes[STEPS * SHAPE_INPUTS], rises[STEPS], sums[STEPS][WIDTH];
    describe_steps(vad, kernels, powers, shapes, rises);
    for (int s = 0; s < STEPS; s++)
        for (int c = 0; c < WIDTH; c++) sums[s][c] = weights->bias[c] + rises[s] * weights->rise[c];
    kernels->multiply(shapes, &weights->shape[0][0], &sums[0][0], STEPS, WIDTH, SHAPE_INPUTS,
                      WIDTH);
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
    float logits[STEPS] = {0};
    for (int c = 0; c < WIDTH; c++)
        for (int s = 0; s < STEPS; s++) logits[s] += MAX(sums[s][c], 0.0F) * weights->output[c];
    for (int s = 0; s < STEPS; s++) {
        float logit = logits[s] + weights->output_bias;
        float probability = 1 / (1 + expf(-MAX(logit, -30.0F)));
        for (int i = 0; i < VAD_STEP; i++) speech[s * VAD_STEP + i] = probability;
    }
}
