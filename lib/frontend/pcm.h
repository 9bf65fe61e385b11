/* The caller's samples to one channel of floats. */
#ifndef SPKV_FRONTEND_PCM_H
#define SPKV_FRONTEND_PCM_H

#include "base/container.h"
#include "frontend/sides.h"

enum { MIN_RATE = 8000, MAX_RATE = 192000, MAX_CHANNELS = 32, MIX_BLOCK = 256 };

typedef struct {
    float sign, product, energy, mix_energy;
} channel_phase;

typedef struct {
    spkv_audio_format format;
    size_t stride;    /* bytes from one instant to the next */
    uint64_t clipped; /* samples at full scale, over all channels */
    /* A channel that is wired in opposite phase would cancel the others. Signs are revised every
     * MIX_BLOCK samples, from running sums against the mix of the channels before. */
    size_t block_position;
    float (*block)[MIX_BLOCK]; /* for each channel */
    channel_phase channels[MAX_CHANNELS];
    side_tally sides[MAX_CHANNELS];
    uint32_t window_samples; /* in the sides' open window */
    uint32_t chosen;         /* the one channel to hear, from 1; 0 mixes them */
} pcm_decoder;

spkv_status spkv_pcm_check_format(const spkv_audio_format *format, spkv_error *error);
/* For a format that has been checked. False if memory is short. */
bool spkv_pcm_init(pcm_decoder *decoder, const spkv_audio_format *format);
void spkv_pcm_free(pcm_decoder *decoder);
void spkv_pcm_reset(pcm_decoder *decoder);
/* `position` is the number of samples before these, for the message. */
spkv_status spkv_pcm_check(const pcm_decoder *decoder, const void *samples, uint64_t count,
                           uint64_t position, spkv_error *error);
void spkv_pcm_decode(pcm_decoder *decoder, const void *samples, size_t count, float *out);

#endif
