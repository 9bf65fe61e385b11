#include "frontend/extractor.h"

#include <string.h>

#include "frontend/frontend.h"
#include "kernels/dispatch.h"

struct spkv_extractor {
    frontend *front;
    int kind, dimension;
    uint32_t rate;
    /* Where the current call's rows go. */
    float *features, *speech;
    uint64_t rows;
};

static void take_batch(void *receiver, const frame_batch *batch) {
    spkv_extractor *extractor = receiver;
    memcpy(extractor->features + extractor->rows * extractor->dimension,
           batch_features(batch, extractor->kind),
           sizeof(float) * batch->count * extractor->dimension);
    if (extractor->speech)
        memcpy(extractor->speech + extractor->rows, batch->speech, sizeof(float) * batch->count);
    extractor->rows += (uint64_t)batch->count;
}

spkv_status spkv_extractor_make(const feature_settings *fixed, const spkv_options *options,
                                const spkv_audio_format *format, spkv_extractor **extractor,
                                spkv_error *error) {
    static const spkv_option_info kernels_option = KERNELS_OPTION;
    feature_settings settings = fixed ? *fixed : (feature_settings){0};
    double choice;
    const option_table tables[] = {
        {&kernels_option, 1, &choice, false},
        {spkv_feature_options, FEATURE_OPTION_COUNT, settings.values, false}};
    TRY(spkv_options_resolve(options, tables, fixed ? 1 : 2, error));
    TRY(spkv_features_check(&settings, error));
    const kernel_set *kernels;
    TRY(spkv_choose_kernels(choice, &kernels, error));
    spkv_extractor *made = spkv_alloc(1, sizeof *made);
    if (!made) return FAIL_MEMORY(error);
    spkv_status status =
        spkv_frontend_create(&settings, kernels, format, take_batch, made, &made->front, error);
    if (status != SPKV_OK) {
        spkv_free(made);
        return status;
    }
    made->kind = settings.kind;
    made->dimension = settings.dimension;
    made->rate = format->rate;
    *extractor = made;
    return SPKV_OK;
}

void spkv_extractor_free(spkv_extractor *extractor) {
    if (extractor) spkv_frontend_free(extractor->front);
    spkv_free(extractor);
}

uint32_t spkv_extractor_dimension(const spkv_extractor *extractor) {
    return extractor ? (uint32_t)extractor->dimension : 0;
}

uint64_t spkv_extractor_capacity(const spkv_extractor *extractor, uint64_t count) {
    return extractor ? count / (extractor->rate / FRAMES_PER_SECOND) + 2 * BATCH : 0;
}

static spkv_status aim(spkv_extractor *extractor, uint64_t count, float *features, float *speech,
                       uint64_t capacity, const uint64_t *rows, spkv_error *error) {
    REQUIRE(extractor != NULL && features != NULL && rows != NULL);
    REQUIRE(capacity >= spkv_extractor_capacity(extractor, count));
    extractor->features = features;
    extractor->speech = speech;
    extractor->rows = 0;
    return SPKV_OK;
}

spkv_status spkv_extractor_feed(spkv_extractor *extractor, const void *samples, uint64_t count,
                                float *features, float *speech, uint64_t capacity, uint64_t *rows,
                                spkv_error *error) {
    TRY(aim(extractor, count, features, speech, capacity, rows, error));
    TRY(spkv_frontend_feed(extractor->front, samples, count, error));
    *rows = extractor->rows;
    return SPKV_OK;
}

spkv_status spkv_extractor_finish(spkv_extractor *extractor, float *features, float *speech,
                                  uint64_t capacity, uint64_t *rows, spkv_error *error) {
    TRY(aim(extractor, 0, features, speech, capacity, rows, error));
    spkv_frontend_finish(extractor->front);
    spkv_frontend_reset(extractor->front);
    *rows = extractor->rows;
    return SPKV_OK;
}
