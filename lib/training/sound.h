/* Whole recordings in memory, and making them sound as they would in use. */
#ifndef SPKV_TRAINING_SOUND_H
#define SPKV_TRAINING_SOUND_H

#include "base/error.h"
#include "base/memory.h"

struct spkv_sound {
    uint32_t rate;
    size_t count;
    float *samples;
};

/* These return NULL or false if memory is short. */

/* Silence. */
spkv_sound *spkv_sound_make(uint32_t rate, size_t count);
/* A copy of at most `seconds` from the middle. */
spkv_sound *spkv_sound_middle(const spkv_sound *sound, double seconds);
spkv_sound *spkv_sound_hiss(uint32_t rate, double seconds, float smoothing, uint64_t seed);
void spkv_sound_set_peak(spkv_sound *sound, float peak);

typedef float (*frequency_gain)(const void *shape, float hertz);
bool spkv_sound_filter(spkv_sound *sound, frequency_gain gain, const void *shape);
/* As a noise suppressor does: turns down whatever in a frame is `depth_db` under the mean power. */
bool spkv_sound_suppress(spkv_sound *sound, double depth_db, float least_gain);

#endif
