/* Speech detection by a very small network, which tells a voice from other loud things.
 * examples/train/detector.py trains it, and must compute the same. */
#ifndef SPKV_FEATURES_DETECTOR_H
#define SPKV_FEATURES_DETECTOR_H

#include "kernels/kernels.h"

#define DETECTOR_LOW_HZ 100.0
#define DETECTOR_HIGH_HZ 3800.0
#define DETECTOR_PREEMPHASIS 0.97

enum {
    DETECTOR_FILTERS = 24,
    DETECTOR_STEP = 4, /* frames to one decision */
    DETECTOR_STEPS = BATCH / DETECTOR_STEP,
    DETECTOR_WIDTH = 32,
    DETECTOR_LAYERS = 3,
    DETECTOR_HISTORY = 2 << (DETECTOR_LAYERS - 1) /* steps that the last layer looks back */
};

/* Starts as zeros. */
typedef struct {
    float layers[DETECTOR_LAYERS][DETECTOR_HISTORY + DETECTOR_STEPS][DETECTOR_WIDTH];
    float level;
    bool started;
} speech_detector;

/* Takes a batch of DETECTOR_FILTERS mel powers, which it overwrites. Having looked ahead into it,
 * gives the probability of speech for each frame of the batch before. */
void spkv_detector_run(speech_detector *detector, const kernel_set *kernels, float *powers,
                       float speech[BATCH]);

#endif
