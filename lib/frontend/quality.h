/* What a recording is like, apart from whose voice it is. Decisions take account of this. */
#ifndef SPKV_FRONTEND_QUALITY_H
#define SPKV_FRONTEND_QUALITY_H

#include "frontend/frontend.h"

enum { LEVEL_STEPS = 160 };

/* The rows that a session keeps, in arrays of its own. */
typedef struct {
    int count;
    float *features, *powers, *speech;
    float (*ranges)[RANGE_COUNT];
    uint64_t *frames; /* each row's number in the audio */
} frame_rows;

/* Starts as zeros. */
typedef struct {
    uint64_t speech_frames, sure_frames, clear_frames;
    double speech_ranges[RANGE_COUNT];
    double features[MAX_FILTERS]; /* over speech, unless they are mel powers */
    uint64_t levels[LEVEL_STEPS]; /* how many frames have each power, in steps of 1 dB */
    double ripple_products, ripple_squares;
    uint64_t first_frame, last_frame;
} quality_sums;

typedef struct {
    float seconds;    /* of speech; 0 if none of it was surely a voice */
    float snr_db;     /* 0 if no one voice stands out */
    float narrowband; /* the share of the speech that is */
    float voicing;    /* from -1 to 1: about 0.4 for speech, and 0.1 for a whisper */
    bool crowded;     /* no one voice stands out */
} speech_quality;

void spkv_quality_add(quality_sums *sums, const frame_rows *rows, const feature_settings *settings);
speech_quality spkv_quality(const quality_sums *sums);

#endif
