/* Sorting parts into voices, and choosing those that a result can rest on. */
#ifndef SPKV_SPEAKER_VOICES_H
#define SPKV_SPEAKER_VOICES_H

#include "speaker/parts.h"

enum { MOST_VOICES = 8 };

typedef struct {
    int count;
    part_set voices[MOST_VOICES]; /* the longest first */
    bool leaves_out;              /* some speech, as of an ignored voice or a prompt */
} voice_list;

/* Of the parts from `first` to before `end`. */
voice_list spkv_find_voices(const part_list *list, int first, int end, const yardstick *scale);

#endif
