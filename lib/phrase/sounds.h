/* Describes each 20 ms of speech, by a very small network: what is said, and how this voice says
 * it. examples/train/phrase.py trains it, and must compute the same. */
#ifndef SPKV_PHRASE_SOUNDS_H
#define SPKV_PHRASE_SOUNDS_H

#include "frontend/quality.h"
#include "phrase/bands.h"

/* Saved with each phrase. Other weights or inputs need a new revision beside this one. */
enum { PHRASE_REVISION = 1 };

enum {
    STEP_ROWS = 2,
    MOST_STEPS = 416,  /* a multiple of BATCH */
    WORD_VALUES = 20,  /* a unit vector */
    VOICE_VALUES = 12, /* and another */
    SOUND_VALUES = WORD_VALUES + VOICE_VALUES,
    SOUND_WIDTH = 64,
    MOST_DILATION = 3
};

typedef struct {
    _Alignas(ALIGNMENT) float values[SOUND_VALUES][MOST_STEPS];
    bool speech[MOST_STEPS];
    int count;
    bool lacks_start; /* of the speech, which was too long */
} sound_track;

typedef struct {
    _Alignas(ALIGNMENT) float band_weights[MAX_FILTERS][BAND_STRIDE];
    float weights[SOUND_WIDTH * SOUND_WIDTH];
    float sums[MOST_STEPS * SOUND_WIDTH];
    float inputs[(MOST_STEPS + 2 * MOST_DILATION) * SOUND_WIDTH];
    const kernel_set *kernels;
    int filters;
} sound_describer;

/* `describer` starts as zeros. */
void spkv_sounds_init(sound_describer *describer, const feature_settings *features,
                      const kernel_set *kernels);
/* There are rows for at most MOST_STEPS. */
void spkv_sounds_describe(sound_describer *describer, const frame_rows *rows, sound_track *track);
int spkv_sounds_speech(const sound_track *track, int first, int end);

#endif
