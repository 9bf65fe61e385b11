/* From any model's mel powers to the banks in which phrases are heard. */
#ifndef SPKV_PHRASE_BANDS_H
#define SPKV_PHRASE_BANDS_H

#include "frontend/settings.h"

enum { WORD_BANDS = 24, VOICE_BANDS = 64, BAND_STRIDE = 64 };

typedef struct {
    int count;
    double low_hz, high_hz;
    double trained_hz; /* the top of the bank in training, whose pre-emphasis this one is given */
} phrase_bank;

/* The second is fine enough to show harmonics, and is empty beyond a model's own filters. */
#define WORD_BANK ((phrase_bank){WORD_BANDS, 100, 3800, 4700})
#define VOICE_BANK ((phrase_bank){VOICE_BANDS, 40, 7600, 7600})

/* Fails if the model's filters are too few or too narrow in range to tell words apart. */
spkv_status spkv_bands_check(const feature_settings *features, spkv_error *error);
/* Fills weights that start as zeros. */
void spkv_bands_weigh(const feature_settings *features, phrase_bank bank,
                      float weights[MAX_FILTERS][BAND_STRIDE]);

#endif
