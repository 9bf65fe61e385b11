/* From any model's mel powers to the one bank in which phrases are heard. */
#ifndef SPKV_PHRASE_BANDS_H
#define SPKV_PHRASE_BANDS_H

#include "frontend/settings.h"

enum { PHRASE_BANDS = 24, BAND_STRIDE = 32 };

/* Fails if the model's filters are too few or too narrow in range to tell words apart. */
spkv_status spkv_bands_check(const feature_settings *features, spkv_error *error);
/* Fills weights that start as zeros. */
void spkv_bands_weigh(const feature_settings *features, float weights[MAX_FILTERS][BAND_STRIDE]);

#endif
