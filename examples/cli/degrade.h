/* Making clean clips sound as they would in use. */
#ifndef DEGRADE_H
#define DEGRADE_H

#include "audio.h"

/* Mono clips, such as noises or impulse responses. A bank owns their samples and names. */
typedef struct {
    clip *clips;
    size_t count;
} sound_bank;

/* Adds a file, or all the files under a folder. */
void bank_load(sound_bank *bank, const char *path);
void bank_add(sound_bank *bank, clip sound, char *name);
void bank_free(sound_bank *bank);
/* The `index`th, round and round; NULL if there are none. */
const clip *bank_pick(const sound_bank *bank, uint64_t index);

/* Whether its level is much the same throughout, as that of traffic is and of a dog is not. */
bool is_steady(const clip *noise);

/* Applied in this order. Zeros leave the clip as it is. */
typedef struct {
    double seconds; /* keep only so much, from the middle */
    const clip *impulse;
    const clip *noise;
    double snr_db;            /* over the whole clip, below 4 kHz */
    double telephone_from_hz; /* the line's lower edge */
    uint64_t seed;
} degradation;

/* A copy, which is mono unless it is unchanged. */
clip degrade(const clip *clean, const degradation *how);
/* Adds `noise` to the mono `sound`, round and round from a random place. */
void add_noise(clip *sound, const clip *noise, double snr_db, uint64_t seed);

#endif
