/* Another voice through the same channel: rows whose frequency axis is scaled, under a long-term
 * spectrum that stays where it is. */
#ifndef SPKV_FRONTEND_WARP_H
#define SPKV_FRONTEND_WARP_H

#include "frontend/settings.h"

typedef struct {
    const feature_settings *settings;
    const kernel_set *kernels;
    float *cepstral_weights;  /* [filters][dimension]: what each log power adds to the features */
    float *features, *powers; /* the last result; all three are one allocation */
} warper;

/* False if memory is short. */
bool spkv_warper_init(warper *warp, const feature_settings *settings, const kernel_set *kernels,
                      int most_rows);
void spkv_warper_free(warper *warp);
/* The result points into the warper. */
spkv_frames spkv_warp(warper *warp, const spkv_frames *frames, double factor);

#endif
