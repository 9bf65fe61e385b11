/* What the protocol does to clips: the channels and surroundings that they might have met. */
#ifndef SPKV_TRAINING_CHANNELS_H
#define SPKV_TRAINING_CHANNELS_H

#include "training/sound.h"

typedef enum {
    CLEAN,
    FAINT_NOISE,
    SOME_NOISE,
    LOUD_NOISE,
    ANY_RESPONSE,
    BRIEF,
    ONE_WORD,
    /* From here on, a channel is the same for everyone at a site. */
    TELEPHONE,
    STEADY_NOISE,
    RESPONSE,
    ROOM,
    LOW_PASS,
    HIGH_PASS,
    TILT_DOWN,
    TILT_UP,
    SUPPRESSOR,
    HARD_SUPPRESSOR,
    DISTORTION,
    SLOWER,
    FASTER,
    CHANNELS,
    FIRST_SHARED = TELEPHONE
} channel;

typedef struct {
    const spkv_sound *const *sounds;
    size_t count;
} sound_bank;

typedef struct {
    sound_bank noises, steady_noises, responses; /* only the last can be empty */
    const spkv_sound *babble;
} surroundings;

/* Whether its level is much the same throughout, as that of traffic is and of a dog is not. */
bool spkv_is_steady(const spkv_sound *noise);
/* A copy of `clean` as it would come through a channel of that kind; NULL if memory is short. The
 * site chooses a shared channel, and `seed` all else. */
spkv_sound *spkv_through_channel(const spkv_sound *clean, channel kind, const surroundings *around,
                                 uint64_t site, uint64_t seed);

#endif
