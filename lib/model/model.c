#include "model/model.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "frontend/extractor.h"
#include "model/network_format.h"
#include "model/wide_hash.h"

/* Format 2 has a graph for a network, and the wide hash. Mixtures stay in 1, which all can read. */
enum { FIRST_FORMAT = 1, GRAPH_FORMAT = 2 };
enum { FORMAT_START = 8, IDENTITY_START = CONTAINER_HEADER + sizeof(uint64_t) };

static const container_kind model_kind = {"MODL", "model", GRAPH_FORMAT, 64 << 20};

static const int saved_features[] = {FEATURE_KIND,     FEATURE_FILTERS, FEATURE_BANDS,
                                     FEATURE_CEPSTRA,  FEATURE_LOW_HZ,  FEATURE_HIGH_HZ,
                                     FEATURE_FRAME_MS, FEATURE_WINDOW,  FEATURE_PREEMPHASIS};

static uint64_t hash_of(uint32_t format, const void *data, size_t size) {
    return format == GRAPH_FORMAT ? spkv_wide_hash(data, size) : spkv_hash(data, size);
}

static bool all_within(const float *values, size_t count, float low, float high) {
    for (size_t i = 0; i < count; i++)
        if (!(values[i] >= low && values[i] <= high)) return false;
    return true;
}

static spkv_status read_mixture(container_reader *reader, spkv_model *model, spkv_error *error) {
    gmm shape = {.mixtures = (int)spkv_read_u32(reader, 1, MAX_MIXTURES),
                 .dimension = model->features.dimension,
                 .bands = model->features.bands};
    size_t count = (size_t)shape.mixtures, values = count * shape.dimension;
    const float *weights = spkv_read_floats(reader, count),
                *means = spkv_read_floats(reader, values);
    const float *variances = spkv_read_floats(reader, values);
    if (!variances || !spkv_read_expect(reader,
                                        all_within(weights, count, 1e-12F, 1.001F) &&
                                            all_within(means, values, -1e4F, 1e4F) &&
                                            all_within(variances, values, 1e-8F, 1e8F),
                                        "a Gaussian is out of range"))
        return SPKV_OK;
    float *block = spkv_alloc(spkv_gmm_floats(&shape), sizeof *block);
    if (!block) return FAIL_MEMORY(error);
    model->mixture = spkv_gmm_place(&shape, block);
    memcpy(model->mixture.weights, weights, sizeof *block * count);
    memcpy(model->mixture.means, means, sizeof *block * values);
    memcpy(model->mixture.variances, variances, sizeof *block * values);
    spkv_gmm_pack(&model->mixture);
    model->info.mixtures = (uint32_t)count;
    /* The first of the LPC cepstra is the energy, which follows the gain. */
    model->colours = spkv_colour_space(&model->mixture, model->features.kind == FEATURES_LPCC);
    return model->colours ? SPKV_OK : FAIL_MEMORY(error);
}

static spkv_status read_graph(container_reader *reader, spkv_model *model, spkv_error *error) {
    feature_settings *features = &model->features;
    spkv_read_recipe(reader, features->filters, &model->recipe);
    if (model->recipe.transform) features->recipe = &model->recipe;
    spkv_read_expect(reader,
                     !features->recipe || features->values[FEATURE_FRAME_MS] == RECIPE_FRAME_MS,
                     "its features have frames of two lengths");
    return spkv_read_graph(reader, features->filters, &model->net) ? SPKV_OK : FAIL_MEMORY(error);
}

static spkv_status read_network(container_reader *reader, spkv_model *model, spkv_error *error) {
    if (model->format == GRAPH_FORMAT) return read_graph(reader, model, error);
    if (!spkv_read_layers(reader, model->features.filters, &model->net)) return FAIL_MEMORY(error);
    uint32_t slopes = spkv_read_u32(reader, 1, model->info.filters - 1);
    /* A long-term spectrum, which the fingerprint covers and nothing uses. */
    spkv_read_floats(reader, (uint64_t)slopes * (slopes + 1));
    return SPKV_OK;
}

static void read_impostors(container_reader *reader, int dimension, impostor_set *impostors) {
    impostors->count = (int)spkv_read_u32(reader, 2, MAX_IMPOSTORS);
    impostors->rows = (int)spkv_read_u32(reader, 1, MAX_IMPOSTOR_ROWS);
    impostors->scales = spkv_read_floats(reader, dimension);
    impostors->features =
        spkv_read(reader, (uint64_t)impostors->count * impostors->rows * dimension);
}

static spkv_status read_identity(container_reader *reader, spkv_model *model, spkv_error *error) {
    feature_settings *features = &model->features;
    model->info.strategy = spkv_read_text(reader, MAX_NAME);
    uint32_t revision = spkv_read_u32(reader, 1, UINT32_MAX);
    if (revision > FRONTEND_REVISION)
        return FAIL(error, SPKV_ERROR_NEWER_FORMAT,
                    "the model needs front end %" PRIu32 ", and this release has up to %d",
                    revision, FRONTEND_REVISION);
    for (size_t i = 0; i < COUNT_OF(saved_features); i++)
        spkv_read_into(reader, &features->values[saved_features[i]], sizeof(double));
    bool valid = spkv_features_check(features, NULL) == SPKV_OK;
    if (!spkv_read_expect(reader, valid, "its feature settings are out of range")) return SPKV_OK;
    model->info.dimension = (uint32_t)features->dimension;
    model->info.filters = (uint32_t)features->filters;
    model->info.bands = (uint32_t)features->bands;
    model->kind = spkv_read_u32(reader, MODEL_MIXTURE, MODEL_NETWORK);
    bool is_network = model->kind == MODEL_NETWORK;
    if (!spkv_read_expect(reader, is_network == (features->kind == FEATURES_MEL),
                          "its features do not suit its kind"))
        return SPKV_OK;
    TRY(is_network ? read_network(reader, model, error) : read_mixture(reader, model, error));
    if (model->kind == MODEL_CODEBOOK)
        read_impostors(reader, features->dimension, &model->impostors);
    return SPKV_OK;
}

static spkv_status read_fields(container_reader *reader, spkv_model *model, spkv_error *error) {
    model->info.size = sizeof model->info;
    spkv_read_into(reader, &model->info.fingerprint, sizeof model->info.fingerprint);
    TRY(read_identity(reader, model, error));
    model->identity_end = reader->position;
    if (!model->builtin && !reader->fault) {
        uint64_t found = hash_of(model->format, model->data + IDENTITY_START,
                                 model->identity_end - IDENTITY_START);
        spkv_read_expect(reader, found == model->info.fingerprint, "wrong fingerprint");
    }
    model->info.calibrations = spkv_read_u32(reader, 0, MAX_CALIBRATIONS);
    for (uint32_t i = 0; i < model->info.calibrations; i++) {
        uint32_t size = spkv_read_u32(reader, 0, UINT32_MAX);
        spkv_read_align(reader, ALIGNMENT);
        const void *data = spkv_read(reader, size);
        if (!data) break;
        TRY(spkv_calibration_load(data, size, model->builtin, &model->calibrations[i], error));
    }
    return spkv_read_end(reader, error);
}

/* Checks all but the fields. The hash depends on the format, so the container leaves it to this. */
static spkv_status begin_reading(container_reader *reader, const void *data, uint64_t size,
                                 bool builtin, uint32_t *format, spkv_error *error) {
    TRY(spkv_read_begin(reader, &model_kind, data, size, true, error));
    uint64_t checksum;
    memcpy(format, reader->data + FORMAT_START, sizeof *format);
    memcpy(&checksum, reader->data + reader->end, sizeof checksum);
    if (builtin || checksum == hash_of(*format, data, reader->end)) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_DAMAGED, "the model is damaged: wrong checksum");
}

/* Takes over `owned`, if it is not NULL, which saves copying a large network. */
static spkv_status load(const void *data, uint64_t size, bool builtin, void *owned,
                        spkv_model **model, spkv_error *error) {
    container_reader reader;
    uint32_t format = 0;
    spkv_status status = begin_reading(&reader, data, size, builtin, &format, error);
    spkv_model *made = status == SPKV_OK ? spkv_alloc(1, sizeof *made) : NULL;
    if (!made) {
        spkv_free(owned);
        return status == SPKV_OK ? FAIL_MEMORY(error) : status;
    }
    made->format = format;
    made->builtin = builtin;
    made->size = (size_t)size;
    made->data = reader.data = builtin || owned ? data : spkv_duplicate(data, made->size);
    status = made->data ? read_fields(&reader, made, error) : FAIL_MEMORY(error);
    if (status == SPKV_OK) *model = made;
    else spkv_model_free(made);
    return status;
}

spkv_status spkv_model_load(const void *data, uint64_t size, bool builtin, spkv_model **model,
                            spkv_error *error) {
    return load(data, size, builtin, NULL, model, error);
}

static container_writer begin_writing(uint32_t format) {
    container_kind kind = model_kind;
    kind.version = format;
    return spkv_write_begin(&kind);
}

/* The writer holds the header, room for the fingerprint, and the identity. */
static spkv_status complete(container_writer *writer, uint32_t format,
                            const spkv_calibration *const *calibrations, uint32_t count,
                            spkv_model **model, spkv_error *error) {
    if (!writer->failed) {
        char *data = writer->bytes.data;
        uint64_t fingerprint =
            hash_of(format, data + IDENTITY_START, writer->bytes.size - IDENTITY_START);
        memcpy(data + CONTAINER_HEADER, &fingerprint, sizeof fingerprint);
    }
    spkv_write_u32(writer, count);
    for (uint32_t i = 0; i < count; i++) {
        spkv_write_u32(writer, (uint32_t)calibrations[i]->size);
        spkv_write_align(writer, ALIGNMENT);
        spkv_write(writer, calibrations[i]->data, calibrations[i]->size);
    }
    spkv_bytes *bytes;
    TRY(spkv_write_end(writer, &bytes, error));
    size_t end = bytes->size - CONTAINER_TRAILER;
    uint64_t checksum = hash_of(format, bytes->data, end);
    memcpy((char *)bytes->data + end, &checksum, sizeof checksum);
    spkv_status status = spkv_model_load(bytes->data, bytes->size, false, model, error);
    spkv_bytes_free(bytes);
    return status;
}

spkv_status spkv_model_make(const char *strategy, const feature_settings *features,
                            const gmm *mixture, const impostor_set *impostors, spkv_model **model,
                            spkv_error *error) {
    size_t row = sizeof(float) * mixture->dimension;
    container_writer writer = begin_writing(FIRST_FORMAT);
    spkv_write(&writer, NULL, sizeof(uint64_t));
    spkv_write_text(&writer, strategy);
    spkv_write_u32(&writer, FRONTEND_REVISION);
    for (size_t i = 0; i < COUNT_OF(saved_features); i++)
        spkv_write(&writer, &features->values[saved_features[i]], sizeof(double));
    spkv_write_u32(&writer, impostors ? MODEL_CODEBOOK : MODEL_MIXTURE);
    spkv_write_u32(&writer, (uint32_t)mixture->mixtures);
    spkv_write(&writer, mixture->weights, sizeof(float) * mixture->mixtures);
    spkv_write(&writer, mixture->means, row * mixture->mixtures);
    spkv_write(&writer, mixture->variances, row * mixture->mixtures);
    if (impostors) {
        spkv_write_u32(&writer, (uint32_t)impostors->count);
        spkv_write_u32(&writer, (uint32_t)impostors->rows);
        spkv_write(&writer, impostors->scales, row);
        spkv_write(&writer, impostors->features,
                   (size_t)impostors->count * impostors->rows * mixture->dimension);
    }
    return complete(&writer, FIRST_FORMAT, NULL, 0, model, error);
}

spkv_status spkv_model_with_calibration(const spkv_model *model,
                                        const spkv_calibration *calibration,
                                        spkv_model **calibrated, spkv_error *error) {
    REQUIRE_OUTPUT(calibrated);
    REQUIRE(model != NULL && calibration != NULL);
    if (calibration->key.fingerprint != model->info.fingerprint)
        return FAIL(error, SPKV_ERROR_MISMATCH, "the calibration was made for another model");
    const spkv_calibration *kept[MAX_CALIBRATIONS + 1] = {calibration};
    uint32_t count = 1;
    for (uint32_t i = 0; i < model->info.calibrations; i++)
        if (!spkv_calibration_same_key(calibration, model->calibrations[i]))
            kept[count++] = model->calibrations[i];
    if (count > MAX_CALIBRATIONS)
        return FAIL(error, SPKV_ERROR_LIMIT, "a model brings at most %d calibrations",
                    MAX_CALIBRATIONS);
    container_writer writer = begin_writing(model->format);
    spkv_write(&writer, model->data + CONTAINER_HEADER, model->identity_end - CONTAINER_HEADER);
    return complete(&writer, model->format, kept, count, calibrated, error);
}

spkv_status spkv_model_from_bytes(const void *data, uint64_t size, spkv_model **model,
                                  spkv_error *error) {
    REQUIRE_OUTPUT(model);
    REQUIRE(data != NULL);
    return spkv_model_load(data, size, false, model, error);
}

spkv_status spkv_model_from_file(const char *path, spkv_model **model, spkv_error *error) {
    REQUIRE_OUTPUT(model);
    REQUIRE(path != NULL);
    growing_array contents = {0};
    spkv_status status = spkv_file_read(path, (size_t)model_kind.max_size, &contents, error);
    spkv_error cause = {.size = sizeof cause};
    if (status == SPKV_OK)
        status = load(contents.data, contents.size, false, contents.data, model, &cause);
    else spkv_free(contents.data);
    if (cause.status != SPKV_OK) spkv_error_set(error, status, "%s: %s", path, cause.message);
    return status;
}

spkv_status spkv_model_to_bytes(const spkv_model *model, spkv_bytes **bytes, spkv_error *error) {
    REQUIRE_OUTPUT(bytes);
    REQUIRE(model != NULL);
    return spkv_bytes_create(model->data, model->size, bytes, error);
}

spkv_status spkv_model_describe(const spkv_model *model, spkv_model_info *info, spkv_error *error) {
    REQUIRE(model != NULL);
    REQUIRE_STRUCT(info);
    WRITE_STRUCT(info, &model->info);
    return SPKV_OK;
}

spkv_status spkv_extractor_create(const spkv_model *model, const spkv_options *options,
                                  const spkv_audio_format *format, spkv_extractor **extractor,
                                  spkv_error *error) {
    REQUIRE_OUTPUT(extractor);
    return spkv_extractor_make(model ? &model->features : NULL, options, format, extractor, error);
}

void spkv_model_free(spkv_model *model) {
    if (!model || !drop_holder(&model->holders)) return;
    for (int i = 0; i < MAX_CALIBRATIONS; i++) spkv_calibration_free(model->calibrations[i]);
    if (!model->builtin) spkv_free((void *)model->data);
    spkv_graph_free(&model->net);
    spkv_free(model->mixture.weights);
    spkv_free(model->colours);
    spkv_free(model);
}
