/* What a voiceprint keeps of a pass phrase, and finding that in other speech. */
#ifndef SPKV_PHRASE_PATTERN_H
#define SPKV_PHRASE_PATTERN_H

#include "phrase/sounds.h"

enum {
    SOUND_STEPS = 2, /* a pattern keeps one in so many of a take's steps of speech */
    SOUNDS_PER_SECOND = FRAMES_PER_SECOND / STEP_ROWS / SOUND_STEPS,
    MOST_PHRASE_SECONDS = 5,
    MOST_SOUNDS = MOST_PHRASE_SECONDS * SOUNDS_PER_SECOND
};

/* Each sound is the mean of the takes' unit vectors, so one that they disagree on is short and
 * counts for little. Only `count` of them need be there. */
typedef struct {
    uint32_t count;
    uint8_t after_pause[16]; /* a bit for each sound */
    int8_t sounds[MOST_SOUNDS][SOUND_VALUES];
} phrase_pattern;

static inline size_t pattern_size(uint32_t count) {
    return offsetof(phrase_pattern, sounds) + (size_t)count * SOUND_VALUES;
}

/* Likenesses are cosines, and -1 if the speech is too short to hold the phrase. */
typedef struct {
    float words; /* lowered if any part of the phrase is much less alike than the whole */
    float voice;
    int first, end; /* steps */
    uint16_t path[MOST_SOUNDS];
} phrase_match;

typedef struct {
    const kernel_set *kernels;
    uint8_t advances[MOST_SOUNDS][MOST_STEPS];
} phrase_aligner;

/* Of all the speech in a track, or as much as fits. */
void spkv_pattern_start(phrase_pattern *pattern, const sound_track *track);
/* The best place for the phrase, said up to twice as fast or slowly and with any pauses. */
phrase_match spkv_pattern_find(const phrase_pattern *pattern, const sound_track *track,
                               phrase_aligner *aligner);
/* Averages a match into a pattern of so many takes. */
void spkv_pattern_add(phrase_pattern *pattern, uint32_t takes, const sound_track *track,
                      const phrase_match *match);

#endif
