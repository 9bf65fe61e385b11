/* Speech detection by a very small network, which tells a voice from music, crowds and other loud
 * things. examples/train/vad.py trains it, and must compute the same. */
#ifndef SPKV_FRONTEND_VAD_H
#define SPKV_FRONTEND_VAD_H

#include "kernels/kernels.h"

#define VAD_LOW_HZ 100.0
#define VAD_HIGH_HZ 3800.0
#define VAD_PREEMPHASIS 0.97

enum {
    VAD_FILTERS = 24,
    VAD_STEP = 4, /* frames to one decision */
    VAD_STEPS = BATCH / VAD_STEP,
    VAD_WIDTH = 32,
    VAD_LAYERS = 3,
    VAD_MEMORIES = 2,
    VAD_HISTORY = 2 << (VAD_LAYERS - 1) /* steps that the last layer looks back */
};

/* Starts as zeros. */
typedef struct {
    float layers[VAD_LAYERS][VAD_HISTORY + VAD_STEPS][VAD_WIDTH];
    float memories[VAD_MEMORIES][VAD_WIDTH];
    float bands[VAD_FILTERS], swells[VAD_FILTERS];
    float level;
    bool started;
} vad_state;

/* Takes a batch of VAD_FILTERS mel powers, which it overwrites. Having looked ahead into it,
 * gives the probability of speech for each frame of the batch before. */
void spkv_vad_run(vad_state *vad, const kernel_set *kernels, float *powers, float speech[BATCH]);

#endif
