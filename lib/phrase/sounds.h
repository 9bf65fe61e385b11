/* Describes each 20 ms of speech: what is said, by a very small network, and how this voice differs
 * from others that say it. examples/train/phrase.py trains both, and must compute the same. */
#ifndef SPKV_PHRASE_SOUNDS_H
#define SPKV_PHRASE_SOUNDS_H

#include "frontend/quality.h"
#include "phrase/bands.h"

/* Saved with each phrase. It freezes the weights, and every constant by which this folder and
 * speaker/passphrase.c judge a saved pattern: to change one, add a revision beside this one. */
enum { PHRASE_REVISION = 1 };

enum {
    STEP_ROWS = 2,
    MOST_STEPS = 416,  /* a multiple of BATCH */
    WORD_VALUES = 20,  /* a unit vector */
    VOICE_VALUES = 32, /* in deviations between two sayings by one speaker */
    SOUND_WIDTH = 64,
    MOST_DILATION = 3
};

typedef struct {
    _Alignas(ALIGNMENT) float words[WORD_VALUES][MOST_STEPS];
    float voice[MOST_STEPS][VOICE_VALUES];
    bool speech[MOST_STEPS];
    int count;
    /* The voice's cosine with its foil's, whose frequencies are scaled: high if the audio shows
     * little of the voice, as when it is muffled. */
    float nearness;
    bool lacks_start; /* of the speech, which was too long */
} sound_track;

typedef struct {
    _Alignas(ALIGNMENT) float word_bands[MAX_FILTERS][BAND_STRIDE];
    float voice_bands[MAX_FILTERS][BAND_STRIDE];
    float weights[SOUND_WIDTH * SOUND_WIDTH];
    float sums[MOST_STEPS * SOUND_WIDTH];
    float inputs[(MOST_STEPS + 2 * MOST_DILATION) * SOUND_WIDTH];
    float gains[MOST_STEPS];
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
