#include <string.h>

#include "model/builtin.h"
#include "platform/embed_file.h"

EMBEDDED_FILE(embedding);
EMBEDDED_FILE(full_band);
EMBEDDED_FILE(multi_band);
EMBEDDED_FILE(codebook);

typedef struct {
    const char *name;
    const void *start;
    const size_t *size;
} builtin_model;

static const builtin_model models[] = {
#ifdef SPKV_MODEL_EMBEDDING
    {"embedding", spkv_data_embedding, &spkv_data_embedding_size},
#endif
#ifdef SPKV_MODEL_FULL_BAND
    {"full-band", spkv_data_full_band, &spkv_data_full_band_size},
#endif
#ifdef SPKV_MODEL_MULTI_BAND
    {"multi-band", spkv_data_multi_band, &spkv_data_multi_band_size},
#endif
#ifdef SPKV_MODEL_CODEBOOK
    {"codebook", spkv_data_codebook, &spkv_data_codebook_size},
#endif
    {NULL, NULL, NULL}};

spkv_status spkv_model_builtin(const char *name, spkv_model **model, spkv_error *error) {
    REQUIRE_OUTPUT(model);
    REQUIRE(name != NULL);
    for (const builtin_model *next = models; next->name; next++)
        if (strcmp(next->name, name) == 0)
            return spkv_model_load(next->start, *next->size, true, model, error);
    return FAIL(error, SPKV_ERROR_NOT_FOUND, "this build has no built-in model '%.63s'", name);
}

const char *spkv_builtin_name(uint64_t fingerprint) {
    const builtin_model *next = models;
    while (next->name && memcmp((const char *)next->start + CONTAINER_HEADER, &fingerprint,
                                sizeof fingerprint) != 0)
        next++;
    return next->name;
}

static bool was_built_in(const spkv_calibration *calibration) {
    static const uint64_t checksums_of_1_0[] = {0x30c79c490914e4c7U, 0x06433ce5fa8aaec6U,
                                                0x4ff3da42fcc44523U, 0x90dfb8cafdbe45e2U,
                                                0xa65d6727481c1c7bU, 0xea3f46250e207fafU};
    const char *end = (const char *)calibration->data + calibration->size;
    for (size_t i = 0; i < COUNT_OF(checksums_of_1_0); i++)
        if (memcmp(end - CONTAINER_TRAILER, &checksums_of_1_0[i], CONTAINER_TRAILER) == 0)
            return true;
    return false;
}

spkv_status spkv_builtin_supersede(spkv_calibration **calibration, spkv_error *error) {
    const char *name = spkv_builtin_name((*calibration)->key.fingerprint);
    if (!name || !was_built_in(*calibration)) return SPKV_OK;
    spkv_model *model;
    TRY(spkv_model_builtin(name, &model, error));
    for (uint32_t i = 0; i < model->info.calibrations; i++) {
        if (!spkv_calibration_same_key(*calibration, model->calibrations[i])) continue;
        spkv_calibration_free(*calibration);
        *calibration = model->calibrations[i];
        add_holder(&model->calibrations[i]->holders);
    }
    spkv_model_free(model);
    return SPKV_OK;
}
