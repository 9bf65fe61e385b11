/* Feature settings, a background model or a network, and default calibrations. */
#ifndef SPKV_MODEL_MODEL_H
#define SPKV_MODEL_MODEL_H

#include "frontend/frontend.h"
#include "gmm/colour.h"
#include "model/calibration.h"

enum { MAX_CALIBRATIONS = 32, MAX_IMPOSTORS = 256, MAX_IMPOSTOR_ROWS = 128 };
enum { MODEL_MIXTURE = 1, MODEL_CODEBOOK = 2, MODEL_NETWORK = 3 };

/* Short stretches of other people's speech, less their means, in 8 bits. */
typedef struct {
    int count, rows;
    const float *scales;    /* [dimension] */
    const int8_t *features; /* [count][rows][dimension] */
} impostor_set;

struct spkv_model {
    holder_count holders;
    const unsigned char *data; /* the saved form, which the rest points into */
    size_t size, identity_end; /* the calibrations follow the part that the fingerprint covers */
    uint32_t format;
    bool builtin;
    spkv_model_info info;
    feature_settings features;
    feature_recipe recipe;
    uint32_t kind;
    gmm mixture;
    colour_space *colours; /* of a mixture */
    impostor_set impostors;
    network net;
    spkv_calibration *calibrations[MAX_CALIBRATIONS];
};

/* Built-in data is used in place, and its checksum is skipped. Other data is copied. */
spkv_status spkv_model_load(const void *data, uint64_t size, bool builtin, spkv_model **model,
                            spkv_error *error);
/* With `impostors`, the mixture is a codebook. */
spkv_status spkv_model_make(const char *strategy, const feature_settings *features,
                            const gmm *mixture, const impostor_set *impostors, spkv_model **model,
                            spkv_error *error);

#endif
