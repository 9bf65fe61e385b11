#include "model/calibration.h"

#include <float.h>
#include <string.h>

#include "model/builtin.h"
#include "model/calibration_v1.h"

static const container_kind calibration_kind = {"CALB", "calibration", 2, 4 << 20};

static size_t cohort_rows(const vector_table *cohort) {
    return ROUND_UP(cohort->count, CHANNEL_STEP);
}

static void read_key(container_reader *reader, calibration_key *key) {
    spkv_read_into(reader, &key->fingerprint, sizeof key->fingerprint);
    key->strategy = spkv_read_text(reader, MAX_NAME);
    key->strategy_version = spkv_read_u32(reader, 0, UINT32_MAX);
    key->option_count = spkv_read_u32(reader, 0, MAX_OPTIONS);
    for (uint32_t i = 0; i < key->option_count; i++) {
        key->option_names[i] = spkv_read_text(reader, MAX_NAME);
        spkv_read_into(reader, &key->option_values[i], sizeof(double));
    }
}

enum { MAP_FLOATS = 10 + TERMS + SLOPE_TERMS + MAX_RATE_STEPS };

/* The map's numbers, in their saved order. */
static void list_floats(score_map *map, float *places[MAP_FLOATS]) {
    float *const singles[] = {&map->offset,
                              &map->usual_nearness,
                              &map->usual_typicality,
                              &map->most_nearness,
                              &map->least_typicality,
                              &map->least_voicing,
                              &map->least_take_seconds,
                              &map->reject_below,
                              &map->other_voice_below,
                              &map->usual_peer_level};
    for (size_t i = 0; i < COUNT_OF(singles); i++) *places++ = singles[i];
    for (int i = 0; i < TERMS; i++) *places++ = &map->level[i];
    for (int i = 0; i < SLOPE_TERMS; i++) *places++ = &map->log_slope[i];
    for (int i = 0; i < MAX_RATE_STEPS; i++) *places++ = &map->thresholds[i];
}

static void read_map(container_reader *reader, score_map *map) {
    float *places[MAP_FLOATS];
    list_floats(map, places);
    for (int i = 0; i < MAP_FLOATS; i++) *places[i] = spkv_read_f32(reader, -FLT_MAX, FLT_MAX);
    map->threshold_step = spkv_read_f32(reader, 0, FLT_MAX);
    map->threshold_count = spkv_read_u32(reader, 2, MAX_RATE_STEPS);
    map->offered_steps = spkv_read_u32(reader, 2, 2 * MAX_RATE_STEPS);
}

static void write_map(container_writer *writer, score_map map) {
    float *places[MAP_FLOATS];
    list_floats(&map, places);
    for (int i = 0; i < MAP_FLOATS; i++) spkv_write_f32(writer, *places[i]);
    spkv_write_f32(writer, map.threshold_step);
    spkv_write_u32(writer, map.threshold_count);
    spkv_write_u32(writer, map.offered_steps);
}

static void read_cohort(container_reader *reader, vector_table *cohort) {
    cohort->count = spkv_read_u32(reader, 0, MAX_COHORT);
    cohort->dimension = (int)spkv_read_u32(reader, 0, MAX_EMBEDDING);
    spkv_read_align(reader, ALIGNMENT);
    cohort->packed = spkv_read(reader, cohort_rows(cohort) * cohort->dimension);
    cohort->terms = (const row_terms *)spkv_read_floats(reader, 2 * cohort_rows(cohort));
}

static void read_fields(container_reader *reader, spkv_calibration *calibration) {
    read_key(reader, &calibration->key);
    if (reader->version >= 2) {
        read_map(reader, &calibration->map);
        read_cohort(reader, &calibration->cohort);
        return;
    }
    const float *values = spkv_read_floats(reader, V1_MAP_FLOATS);
    uint32_t thresholds = spkv_read_u32(reader, 2, MAX_RATE_STEPS);
    read_cohort(reader, &calibration->cohort);
    if (values)
        spkv_map_from_v1(values, thresholds, calibration->cohort.count > 0, &calibration->map);
}

spkv_status spkv_calibration_load(const void *data, uint64_t size, bool builtin,
                                  spkv_calibration **calibration, spkv_error *error) {
    container_reader reader;
    TRY(spkv_read_begin(&reader, &calibration_kind, data, size, builtin, error));
    spkv_calibration *made = spkv_alloc(1, sizeof *made);
    if (!made) return FAIL_MEMORY(error);
    made->builtin = builtin;
    made->size = (size_t)size;
    made->data = reader.data = builtin ? data : spkv_duplicate(data, made->size);
    if (made->data) read_fields(&reader, made);
    spkv_status status = made->data ? spkv_read_end(&reader, error) : FAIL_MEMORY(error);
    if (status == SPKV_OK && !builtin) status = spkv_builtin_supersede(&made, error);
    if (status == SPKV_OK) *calibration = made;
    else spkv_calibration_free(made);
    return status;
}

spkv_status spkv_calibration_make(const calibration_key *key, const score_map *map,
                                  const vector_table *cohort, spkv_calibration **calibration,
                                  spkv_error *error) {
    container_writer writer = spkv_write_begin(&calibration_kind);
    spkv_write(&writer, &key->fingerprint, sizeof key->fingerprint);
    spkv_write_text(&writer, key->strategy);
    spkv_write_u32(&writer, key->strategy_version);
    spkv_write_u32(&writer, key->option_count);
    for (uint32_t i = 0; i < key->option_count; i++) {
        spkv_write_text(&writer, key->option_names[i]);
        spkv_write(&writer, &key->option_values[i], sizeof(double));
    }
    write_map(&writer, *map);
    spkv_write_u32(&writer, (uint32_t)cohort->count);
    spkv_write_u32(&writer, (uint32_t)cohort->dimension);
    spkv_write_align(&writer, ALIGNMENT);
    spkv_write(&writer, cohort->packed, cohort_rows(cohort) * cohort->dimension);
    spkv_write(&writer, cohort->terms, cohort_rows(cohort) * sizeof *cohort->terms);
    spkv_bytes *bytes;
    TRY(spkv_write_end(&writer, &bytes, error));
    spkv_status status = spkv_calibration_load(bytes->data, bytes->size, false, calibration, error);
    spkv_bytes_free(bytes);
    return status;
}

static double value_in(const calibration_key *key, const char *name, double otherwise) {
    for (uint32_t i = 0; i < key->option_count; i++)
        if (strcmp(key->option_names[i], name) == 0) return key->option_values[i];
    return otherwise;
}

bool spkv_calibration_fits(const spkv_calibration *calibration, uint64_t fingerprint,
                           const spkv_strategy *strategy, const double *options) {
    const calibration_key *key = &calibration->key;
    for (uint32_t i = 0; i < strategy->option_count; i++) {
        spkv_option_info info = spkv_option_at(strategy->options, i);
        if (value_in(key, info.name, info.default_value) != options[i]) return false;
    }
    return key->fingerprint == fingerprint && strcmp(key->strategy, strategy->name) == 0 &&
           key->strategy_version == strategy->version;
}

bool spkv_calibration_same_key(const spkv_calibration *a, const spkv_calibration *b) {
    for (uint32_t i = 0; i < a->key.option_count; i++) {
        double value = a->key.option_values[i];
        if (value_in(&b->key, a->key.option_names[i], value) != value) return false;
    }
    return strcmp(a->key.strategy, b->key.strategy) == 0 &&
           a->key.strategy_version == b->key.strategy_version;
}

spkv_status spkv_calibration_from_bytes(const void *data, uint64_t size,
                                        spkv_calibration **calibration, spkv_error *error) {
    REQUIRE_OUTPUT(calibration);
    REQUIRE(data != NULL);
    return spkv_calibration_load(data, size, false, calibration, error);
}

spkv_status spkv_calibration_to_bytes(const spkv_calibration *calibration, spkv_bytes **bytes,
                                      spkv_error *error) {
    REQUIRE_OUTPUT(bytes);
    REQUIRE(calibration != NULL);
    return spkv_bytes_create(calibration->data, calibration->size, bytes, error);
}

spkv_status spkv_calibration_describe(const spkv_calibration *calibration,
                                      spkv_calibration_info *info, spkv_error *error) {
    REQUIRE(calibration != NULL);
    REQUIRE_STRUCT(info);
    spkv_calibration_info own = {sizeof own, (uint32_t)calibration->cohort.count,
                                 calibration->key.fingerprint, calibration->key.strategy,
                                 spkv_map_strictest_rate(&calibration->map)};
    WRITE_STRUCT(info, &own);
    return SPKV_OK;
}

void spkv_calibration_free(spkv_calibration *calibration) {
    if (!calibration || !drop_holder(&calibration->holders)) return;
    if (!calibration->builtin) spkv_free((void *)calibration->data);
    spkv_free(calibration);
}
