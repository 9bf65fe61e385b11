/* What a recording is like, apart from whose voice it is. Decisions take account of this. */
#ifndef SPKV_FRONTEND_QUALITY_H
#define SPKV_FRONTEND_QUALITY_H

#include "frontend/frontend.h"

enum { SOUND_CELLS = 256, LEVEL_STEPS = 160, MAX_ODDNESS = 10 };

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
    double colours[MAX_FILTERS];  /* sums over speech of the cepstra, or else of log-mel slopes */
    uint64_t levels[LEVEL_STEPS]; /* how many frames have each power, in steps of 1 dB */
    uint64_t sounds[SOUND_CELLS]; /* how many speech frames have each spectral shape */
    double falls;                 /* the sum of the fourth powers of the level's drops */
    uint64_t first_frame, last_frame;
} quality_sums;

typedef struct {
    float seconds;    /* of speech; 0 if none of it was surely a voice */
    float snr_db;     /* 0 if no one voice stands out */
    float narrowband; /* the share of the speech that is */
    float fall_db;    /* how steeply the level can drop, which echoes limit */
    float oddness;    /* how unusual the long-term spectrum is */
} speech_quality;

void spkv_quality_add(quality_sums *sums, const kernel_set *kernels, const frame_rows *rows,
                      const feature_settings *settings);
/* All but the oddness, which depends on the model. */
speech_quality spkv_quality(const quality_sums *sums);

/* How many different sounds the counts amount to: few for a pass phrase, however often it is said.
 */
float spkv_sound_variety(const float counts[SOUND_CELLS]);

#endif
