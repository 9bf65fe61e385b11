/* The frames that a mixture strategy keeps until a claim is made: an even sample, of bounded size.
 */
#ifndef SPKV_STRATEGIES_RECORDING_H
#define SPKV_STRATEGIES_RECORDING_H

#include "strategies/context.h"

enum { MAX_ROWS = 1024, MAX_NOISE_ROWS = 256 };
enum { NOISE_FROM_QUIETEST, NOISE_FROM_FIRST_FRAMES };
enum { KEEP_SPEECH, KEEP_ALL };

typedef struct {
    float snr; /* eq. 17 of the sub-band paper, as a ratio */
    bool speech, noise;
} row_note;

/* Starts as zeros, and is followed by the arrays that recording_size() makes room for. */
typedef struct {
    uint64_t offered;
    int halvings; /* one row in 2^halvings is kept */
    int count, noise_count;
    float first_frames_power, noise_frames, noise_magnitudes[MAX_FILTERS];
    /* After spkv_recording_conclude. */
    float speech_mean[MAX_FILTERS], silence_mean[MAX_FILTERS], noise_band_powers[MAX_FILTERS];
    row_note notes[MAX_ROWS];
    float values[];
} recording;

/* The features, the noise rows' features, and each row's power in each band. */
static inline float *features_of(const recording *kept) { return (float *)kept->values; }

static inline float *noise_rows_of(const recording *kept, const spkv_model_info *model) {
    return features_of(kept) + MAX_ROWS * model->dimension;
}

static inline float *band_powers_of(const recording *kept, const spkv_model_info *model) {
    return noise_rows_of(kept, model) + MAX_NOISE_ROWS * model->dimension;
}

static inline uint32_t recording_size(const spkv_model_info *model) {
    size_t values = (MAX_ROWS + MAX_NOISE_ROWS) * model->dimension + MAX_ROWS * model->bands;
    return (uint32_t)ROUND_UP(sizeof(recording) + sizeof(float) * values, ALIGNMENT);
}

/* How many frames each kept row stands for. */
static inline float row_weight(const recording *kept) {
    return (float)((uint64_t)1 << kept->halvings);
}

void spkv_recording_feed(recording *kept, const spkv_context *context, const spkv_frames *frames,
                         int noise_rule, bool with_snr);
/* Sets the noise rows aside, finds the means, and leaves only the rows to `keep`. */
void spkv_recording_conclude(recording *kept, const spkv_context *context, int keep);

#endif
