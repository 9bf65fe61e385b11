/* Noises and impulse responses, read from files. */
#ifndef SOUNDS_H
#define SOUNDS_H

#include "audio.h"

typedef struct {
    spkv_sound **sounds;
    size_t count;
} sound_bank;

spkv_sound *sound_of(const clip *read);
/* Adds a file, or all the files under a folder. */
void bank_load(sound_bank *bank, const char *path);
void bank_free(sound_bank *bank);
/* The `index`th, round and round. */
const spkv_sound *bank_pick(const sound_bank *bank, uint64_t index);

#endif
