/* What a voiceprint keeps of a pass phrase, and finding that in other speech. */
#ifndef SPKV_PHRASE_PATTERN_H
#define SPKV_PHRASE_PATTERN_H

#include "phrase/sounds.h"

enum {
    SOUND_STEPS = 2, /* a pattern keeps one in so many of a take's steps of speech */
    SOUNDS_PER_SECOND = FRAMES_PER_SECOND / STEP_ROWS / SOUND_STEPS,
    MOST_PHRASE_SECONDS = 5,
    MOST_SOUNDS = MOST_PHRASE_SECONDS * SOUNDS_PER_SECOND,
    MOST_VOICED = 48 /* sounds whose voice is kept, so that a pattern fits in 4 KB */
};

/* The means over the takes, so what they disagree on is small and counts for little. */
typedef struct {
    uint32_t count;
    uint8_t after_pause[16]; /* a bit for each sound */
    int8_t nearness;
    /* Each sound's words, and then some sounds' voices. Only pattern_size() bytes need be there. */
    int8_t levels[MOST_SOUNDS * WORD_VALUES + MOST_VOICED * VOICE_VALUES];
} phrase_pattern;

/* The voice is kept for one sound in so many. */
static inline uint32_t voiced_stride(uint32_t count) { return (count - 1) / MOST_VOICED + 1; }

static inline uint32_t voice_levels(uint32_t count) {
    return count ? ((count - 1) / voiced_stride(count) + 1) * VOICE_VALUES : 0;
}

static inline size_t pattern_size(uint32_t count) {
    return offsetof(phrase_pattern, levels) + (size_t)count * WORD_VALUES + voice_levels(count);
}

typedef struct {
    /* A cosine, lowered if any part of the phrase is much less alike than the whole. It is -1, and
     * the path is zeros, if the speech is too short to hold the phrase. */
    float words;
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
/* The cosine of how the two voices say the matching sounds, lowered if the takes were near
 * their foils. */
float spkv_pattern_voice(const phrase_pattern *pattern, const sound_track *track,
                         const phrase_match *match);
/* Averages a match into a pattern of so many takes. */
void spkv_pattern_add(phrase_pattern *pattern, uint32_t takes, const sound_track *track,
                      const phrase_match *match);

#endif
