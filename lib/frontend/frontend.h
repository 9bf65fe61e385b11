/* Streams samples into batches of analysed frames. */
#ifndef SPKV_FRONTEND_FRONTEND_H
#define SPKV_FRONTEND_FRONTEND_H

#include "frontend/pcm.h"
#include "frontend/settings.h"
#include "kernels/kernels.h"

/* Saved in each model. A change to what the front end computes needs a new revision beside it. */
enum { FRONTEND_REVISION = 1, FRAMES_PER_SECOND = 100 };

#define SPEECH_THRESHOLD 0.5F
/* A frame below this mean square, -110 dB, is digital silence. */
#define SILENCE_POWER 1e-11F

/* Powers of a frame that describe its quality, whatever the features are. */
enum { RANGE_VOICE, RANGE_BELOW_CUTOFF, RANGE_ABOVE_CUTOFF, RANGE_COUNT };

typedef struct {
    uint64_t first; /* frames before these */
    int count;
    float features[BATCH * MAX_FILTERS]; /* rows; not filled for FEATURES_MEL, which are powers */
    float powers[BATCH * MAX_FILTERS];
    float ranges[RANGE_COUNT][BATCH];
    float speech[BATCH];
} frame_batch;

typedef void (*batch_sink)(void *receiver, const frame_batch *batch);
typedef struct frontend frontend;

spkv_status spkv_frontend_create(const feature_settings *settings, const kernel_set *kernels,
                                 const spkv_audio_format *format, batch_sink sink, void *receiver,
                                 frontend **front, spkv_error *error);
/* Takes all of the samples or none. */
spkv_status spkv_frontend_feed(frontend *front, const void *samples, uint64_t count,
                               spkv_error *error);
void spkv_frontend_finish(frontend *front);
void spkv_frontend_reset(frontend *front);
void spkv_frontend_free(frontend *front);

uint64_t spkv_frontend_frame_start(const frontend *front, uint64_t frame);
uint64_t spkv_frontend_frame_end(const frontend *front, uint64_t frame);
/* Time at full scale so far. */
double spkv_frontend_clipped_seconds(const frontend *front);
/* Channels count from 1, and 0 mixes them. Call it before any samples. */
spkv_status spkv_frontend_choose_channel(frontend *front, uint32_t channel, spkv_error *error);
/* Whether the channels that it has mixed hold different talkers. */
bool spkv_frontend_mixes_talkers(const frontend *front);

static inline const float *batch_features(const frame_batch *batch, int kind) {
    return kind == FEATURES_MEL ? batch->powers : batch->features;
}

#endif
