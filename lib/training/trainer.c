/* From recordings to a background model. */
#include <math.h>
#include <string.h>

#include "base/parallel.h"
#include "base/random.h"
#include "gmm/em.h"
#include "speaker/engine.h"

enum { MIXTURES, PASSES, MAX_FRAMES, SEED, THREADS, KERNELS, OPTION_COUNT };

static const spkv_option_info option_infos[OPTION_COUNT] = {
    INTEGER_OPTION("mixtures", 160, 1, MAX_MIXTURES, "Gaussians or code vectors"),
    INTEGER_OPTION("passes", 20, 1, 1000, "of re-estimation at the full size"),
    INTEGER_OPTION("max-frames", 1000000, 1000, 100000000, "frames that are sampled to train on"),
    INTEGER_OPTION("seed", 1, 0, 4294967295.0, "for sampling and splitting"),
    INTEGER_OPTION("threads", 1, 1, MAX_THREADS, "has no effect on the model"),
    KERNELS_OPTION,
};

/* How each kind of model differs from the defaults, which are the sub-band paper's full band. */
typedef struct {
    const char *model;
    bool codebook;
    double mixtures, kind, bands, cepstra, high_hz, frame_ms;
} recipe;

static const recipe recipes[] = {{"full-band", false, 160, FEATURES_MFCC, 1, 18, 3800, 25},
                                 {"multi-band", false, 160, FEATURES_MFCC, 3, 6, 3800, 25},
                                 {"codebook", true, 128, FEATURES_LPCC, 1, 19, 5512.5, 20}};

enum { IMPOSTORS = 48, IMPOSTOR_ROWS = 40, FRAMES_PER_MIXTURE = 20 };

struct spkv_trainer {
    char strategy[MAX_NAME + 1];
    bool codebook;
    double options[OPTION_COUNT];
    feature_settings features;
    const kernel_set *kernels;
    uint64_t random;
    growing_array clip; /* the speech of the recording that is being added */
    bool clip_failed;
    growing_array rows; /* a uniform sample of all the speech */
    uint64_t rows_seen;
    /* For a codebook. The impostors are the speakers whose names hash lowest. */
    double centre_sums[MAX_FILTERS];
    int impostor_count;
    uint64_t impostor_hashes[IMPOSTORS];
    float impostors[IMPOSTORS][IMPOSTOR_ROWS * MAX_FILTERS];
};

static spkv_status configure(spkv_trainer *trainer, const spkv_strategy *strategy,
                             const spkv_options *options, spkv_error *error) {
    TRY(spkv_check_strategy(strategy, error));
    const recipe *kind = recipes;
    while (kind < recipes + COUNT_OF(recipes) && strcmp(kind->model, strategy->model) != 0) kind++;
    if (kind == recipes + COUNT_OF(recipes))
        return FAIL(error, SPKV_ERROR_UNSUPPORTED,
                    "the library does not train %s models; for a network, see examples/train",
                    strategy->model);
    memcpy(trainer->strategy, strategy->name, strlen(strategy->name));
    trainer->codebook = kind->codebook;
    double *features = trainer->features.values;
    option_table tables[] = {{option_infos, OPTION_COUNT, trainer->options, false},
                             {spkv_feature_options, FEATURE_OPTION_COUNT, features, false}};
    spkv_options_resolve(NULL, tables, COUNT_OF(tables), NULL);
    trainer->options[MIXTURES] = kind->mixtures;
    features[FEATURE_KIND] = kind->kind;
    features[FEATURE_BANDS] = kind->bands;
    features[FEATURE_CEPSTRA] = kind->cepstra;
    features[FEATURE_HIGH_HZ] = kind->high_hz;
    features[FEATURE_FRAME_MS] = kind->frame_ms;
    tables[0].preset = tables[1].preset = true;
    TRY(spkv_options_resolve(options, tables, COUNT_OF(tables), error));
    TRY(spkv_features_check(&trainer->features, error));
    if (trainer->features.kind > FEATURES_LPCC ||
        (trainer->features.bands > 1) != (kind->bands > 1))
        return FAIL(error, SPKV_ERROR_OPTION,
                    "a %s model needs 'features' mfcc or lpcc, and 'bands' %s 1", kind->model,
                    kind->bands > 1 ? "above" : "at");
    trainer->random = (uint64_t)trainer->options[SEED];
    return spkv_choose_kernels(trainer->options[KERNELS], &trainer->kernels, error);
}

spkv_status spkv_trainer_create(const spkv_strategy *strategy, const spkv_options *options,
                                spkv_trainer **trainer, spkv_error *error) {
    REQUIRE_OUTPUT(trainer);
    REQUIRE(strategy != NULL);
    spkv_trainer *made = spkv_alloc(1, sizeof *made);
    spkv_status status = made ? configure(made, strategy, options, error) : FAIL_MEMORY(error);
    if (status == SPKV_OK) *trainer = made;
    else spkv_trainer_free(made);
    return status;
}

void spkv_trainer_free(spkv_trainer *trainer) {
    if (!trainer) return;
    spkv_free(trainer->clip.data);
    spkv_free(trainer->rows.data);
    spkv_free(trainer);
}

static size_t row_size(const spkv_trainer *trainer) {
    return sizeof(float) * trainer->features.dimension;
}

static void take_batch(void *receiver, const frame_batch *batch) {
    spkv_trainer *trainer = receiver;
    for (int t = 0; t < batch->count; t++)
        if (batch->speech[t] >= SPEECH_THRESHOLD)
            trainer->clip_failed |= !spkv_array_append(
                &trainer->clip, batch->features + t * trainer->features.dimension,
                row_size(trainer));
}

/* A codebook learns from compensated rows. Any model takes LPC's energy relative to the speech. */
static void remove_mean(spkv_trainer *trainer, float *rows, size_t count) {
    int dimension = trainer->features.dimension, energy = trainer->features.kind == FEATURES_LPCC;
    for (int d = 0; d < (trainer->codebook ? dimension : energy); d++) {
        double sum = 0;
        for (size_t t = 0; t < count; t++) sum += rows[t * dimension + d];
        for (size_t t = 0; t < count; t++) rows[t * dimension + d] -= (float)(sum / (double)count);
        if (d >= energy) trainer->centre_sums[d] += sum;
    }
}

static void consider_impostor(spkv_trainer *trainer, const char *speaker, const float *rows,
                              size_t count) {
    uint64_t seed = spkv_hash(speaker, strlen(speaker)), hash = next_random(&seed);
    int place = 0;
    for (int i = 0; i < trainer->impostor_count; i++) {
        if (trainer->impostor_hashes[i] == hash) return;
        if (trainer->impostor_hashes[i] > trainer->impostor_hashes[place]) place = i;
    }
    if (trainer->impostor_count < IMPOSTORS) place = trainer->impostor_count++;
    else if (hash > trainer->impostor_hashes[place]) return;
    trainer->impostor_hashes[place] = hash;
    int dimension = trainer->features.dimension;
    for (size_t t = 0; t < IMPOSTOR_ROWS; t++)
        memcpy(trainer->impostors[place] + t * dimension,
               rows + t * count / IMPOSTOR_ROWS * dimension, row_size(trainer));
}

static spkv_status sample_clip(spkv_trainer *trainer, const char *speaker, spkv_error *error) {
    size_t size = row_size(trainer), count = trainer->clip.size / size,
           most = (size_t)trainer->options[MAX_FRAMES];
    size_t room = most - trainer->rows.size / size;
    if (trainer->clip_failed || !spkv_array_reserve(&trainer->rows, MIN(count, room) * size))
        return FAIL_MEMORY(error);
    if (!count) return SPKV_OK;
    remove_mean(trainer, trainer->clip.data, count);
    if (trainer->codebook) consider_impostor(trainer, speaker, trainer->clip.data, count);
    for (size_t t = 0; t < count; t++) {
        const char *row = (const char *)trainer->clip.data + t * size;
        uint64_t place = next_random(&trainer->random) % ++trainer->rows_seen;
        if (t < room) spkv_array_append(&trainer->rows, row, size);
        else if (place < most) memcpy((char *)trainer->rows.data + place * size, row, size);
    }
    return SPKV_OK;
}

spkv_status spkv_trainer_add(spkv_trainer *trainer, const char *speaker,
                             const spkv_audio_format *format, const void *samples, uint64_t count,
                             spkv_error *error) {
    REQUIRE(trainer != NULL && speaker != NULL);
    frontend *front;
    TRY(spkv_frontend_create(&trainer->features, trainer->kernels, format, take_batch, trainer,
                             &front, error));
    trainer->clip.size = trainer->clip_failed = false;
    spkv_status status = spkv_frontend_feed(front, samples, count, error);
    spkv_frontend_finish(front);
    spkv_frontend_free(front);
    return status == SPKV_OK ? sample_clip(trainer, speaker, error) : status;
}

static spkv_status make_codebook(const spkv_trainer *trainer, gmm *ubm, spkv_model **model,
                                 spkv_error *error) {
    int dimension = ubm->dimension, values = IMPOSTOR_ROWS * dimension;
    float scales[MAX_FILTERS] = {0};
    int8_t *levels = spkv_alloc((size_t)trainer->impostor_count, (size_t)values);
    if (!levels) return FAIL_MEMORY(error);
    for (int i = 0; i < trainer->impostor_count * values; i++)
        scales[i % dimension] =
            fmaxf(scales[i % dimension],
                  fabsf(trainer->impostors[i / values][i % values]) / INT8_MAX + 1e-12F);
    for (int i = 0; i < trainer->impostor_count * values; i++)
        levels[i] =
            (int8_t)lrintf(trainer->impostors[i / values][i % values] / scales[i % dimension]);
    /* Back to where uncompensated speech lies, so that one codebook serves every compensation. */
    for (int i = 0; i < ubm->mixtures * dimension; i++)
        ubm->means[i] += (float)(trainer->centre_sums[i % dimension] / (double)trainer->rows_seen);
    impostor_set impostors = {trainer->impostor_count, IMPOSTOR_ROWS, scales, levels};
    spkv_status status =
        spkv_model_make(trainer->strategy, &trainer->features, ubm, &impostors, model, error);
    spkv_free(levels);
    return status;
}

spkv_status spkv_trainer_finish(spkv_trainer *trainer, spkv_progress_callback progress,
                                void *user_data, spkv_model **model, spkv_error *error) {
    REQUIRE_OUTPUT(model);
    REQUIRE(trainer != NULL);
    const double *options = trainer->options;
    gmm shape = {.mixtures = (int)options[MIXTURES],
                 .dimension = trainer->features.dimension,
                 .bands = trainer->features.bands};
    em_job job = {trainer->kernels,
                  trainer->rows.data,
                  trainer->rows.size / row_size(trainer),
                  (size_t)options[THREADS],
                  (uint64_t)options[SEED],
                  (int)options[PASSES],
                  trainer->codebook,
                  progress,
                  user_data};
    if (job.count < (size_t)shape.mixtures * FRAMES_PER_MIXTURE)
        return FAIL(error, SPKV_ERROR_TOO_LITTLE,
                    "%d mixtures need %d frames of speech, and there are %zu", shape.mixtures,
                    shape.mixtures * FRAMES_PER_MIXTURE, job.count);
    if (trainer->codebook && trainer->impostor_count < 2)
        return FAIL(error, SPKV_ERROR_TOO_LITTLE,
                    "a codebook needs the speech of two speakers or more");
    float *block = spkv_alloc(spkv_gmm_floats(&shape), sizeof *block);
    if (!block) return FAIL_MEMORY(error);
    gmm mixture = spkv_gmm_place(&shape, block);
    spkv_status status = spkv_em_train(&job, &mixture, error);
    if (status == SPKV_OK)
        status = trainer->codebook ? make_codebook(trainer, &mixture, model, error)
                                   : spkv_model_make(trainer->strategy, &trainer->features,
                                                     &mixture, NULL, model, error);
    spkv_free(block);
    return status;
}
