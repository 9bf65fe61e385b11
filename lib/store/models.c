/* The models and calibrations that a store keeps for its voiceprints. */
#include <inttypes.h>
#include <string.h>

#include "model/builtin.h"
#include "store/tables.h"

static const char calibrations_of_model[] =
    "SELECT serial, data FROM calibrations WHERE model = ?1 ORDER BY serial";

static int64_t checksum_of(const spkv_model *model) {
    int64_t checksum;
    memcpy(&checksum, model->data + model->size - CONTAINER_TRAILER, sizeof checksum);
    return checksum;
}

static spkv_status find_model(spkv_store *store, uint64_t fingerprint, sqlite3_stmt **row,
                              spkv_error *error) {
    return spkv_db_query(store,
                         "SELECT checksum, (SELECT max(serial) FROM calibrations WHERE model = ?1)"
                         " FROM models WHERE fingerprint = ?1",
                         (parameters){.first = (int64_t)fingerprint}, row, error);
}

static spkv_status missing(uint64_t fingerprint, spkv_error *error) {
    return FAIL(error, SPKV_ERROR_NOT_FOUND, "the store does not have model %016" PRIx64,
                fingerprint);
}

static spkv_status load_model(spkv_store *store, uint64_t fingerprint, int64_t checksum,
                              spkv_model **model, spkv_error *error) {
    /* The same bytes are usually compiled in, which spares reading and checking them. */
    const char *name = spkv_builtin_name(fingerprint);
    if (name) {
        TRY(spkv_model_builtin(name, model, error));
        if (checksum_of(*model) == checksum) return SPKV_OK;
        spkv_model_free(*model);
        *model = NULL;
    }
    sqlite3_stmt *row;
    const void *data;
    size_t size;
    TRY(spkv_db_query(store, "SELECT data FROM models WHERE fingerprint = ?1",
                      (parameters){.first = (int64_t)fingerprint}, &row, error));
    TRY(spkv_db_blob(row, 0, &data, &size, error));
    return spkv_model_from_bytes(data, size, model, error);
}

static spkv_status read_calibration(sqlite3_stmt *row, spkv_calibration **calibration,
                                    spkv_error *error) {
    const void *data;
    size_t size;
    TRY(spkv_db_blob(row, 1, &data, &size, error));
    return spkv_calibration_from_bytes(data, size, calibration, error);
}

static spkv_status add_calibrations(spkv_store *store, spkv_model **model, spkv_error *error) {
    sqlite3_stmt *row;
    TRY(spkv_db_query(store, calibrations_of_model,
                      (parameters){.first = (int64_t)(*model)->info.fingerprint}, &row, error));
    while (row) {
        spkv_calibration *calibration;
        spkv_model *plain = *model;
        TRY(read_calibration(row, &calibration, error));
        spkv_status status = spkv_model_with_calibration(plain, calibration, model, error);
        spkv_calibration_free(calibration);
        spkv_model_free(plain);
        TRY(status);
        TRY(spkv_db_next(store, &row, error));
    }
    return SPKV_OK;
}

spkv_status spkv_stored_model_get(spkv_store *store, uint64_t fingerprint, spkv_model **model,
                                  spkv_error *error) {
    sqlite3_stmt *row;
    TRY(find_model(store, fingerprint, &row, error));
    if (!row) return missing(fingerprint, error);
    int64_t checksum = sqlite3_column_int64(row, 0), stamp = sqlite3_column_int64(row, 1);
    if (!store->model || store->model->info.fingerprint != fingerprint ||
        store->model_stamp != stamp) {
        spkv_model *loaded = NULL;
        spkv_status status = load_model(store, fingerprint, checksum, &loaded, error);
        if (status == SPKV_OK) status = add_calibrations(store, &loaded, error);
        spkv_model_free(status == SPKV_OK ? store->model : loaded);
        TRY(status);
        store->model = loaded;
        store->model_stamp = stamp;
    }
    add_holder(&store->model->holders);
    *model = store->model;
    return SPKV_OK;
}

static spkv_status insert_model(spkv_store *store, const spkv_model *model, spkv_error *error) {
    parameters values = {(int64_t)model->info.fingerprint, checksum_of(model), model->data,
                         model->size};
    return spkv_db_run(store, "INSERT INTO models VALUES(?1, ?2, ?3)", values, error);
}

spkv_status spkv_stored_model_keep(spkv_store *store, uint64_t fingerprint, const spkv_model *given,
                                   spkv_error *error) {
    if (given && given->info.fingerprint != fingerprint)
        return FAIL(error, SPKV_ERROR_MISMATCH,
                    "the voiceprint was made with model %016" PRIx64 ", not %016" PRIx64,
                    fingerprint, given->info.fingerprint);
    sqlite3_stmt *row;
    TRY(find_model(store, fingerprint, &row, error));
    if (row) return SPKV_OK;
    if (given) return insert_model(store, given, error);
    const char *name = spkv_builtin_name(fingerprint);
    if (!name) return missing(fingerprint, error);
    spkv_model *builtin;
    TRY(spkv_model_builtin(name, &builtin, error));
    spkv_status status = insert_model(store, builtin, error);
    spkv_model_free(builtin);
    return status;
}

spkv_status spkv_stored_calibration_put(spkv_store *store, const spkv_calibration *calibration,
                                        spkv_error *error) {
    uint64_t fingerprint = calibration->key.fingerprint;
    parameters values = {(int64_t)fingerprint, 0, calibration->data, calibration->size};
    sqlite3_stmt *row;
    TRY(spkv_stored_model_keep(store, fingerprint, NULL, error));
    TRY(spkv_db_query(store, calibrations_of_model, values, &row, error));
    while (row) {
        spkv_calibration *old;
        TRY(read_calibration(row, &old, error));
        if (spkv_calibration_same_key(old, calibration))
            values.second = sqlite3_column_int64(row, 0);
        spkv_calibration_free(old);
        TRY(spkv_db_next(store, &row, error));
    }
    TRY(spkv_db_run(store, "DELETE FROM calibrations WHERE serial = ?2", values, error));
    TRY(spkv_db_run(store, "INSERT INTO calibrations(model, data) VALUES(?1, ?3)", values, error));
    /* One calibration too many would lock everyone out, so see that the model still loads. */
    spkv_model *model;
    TRY(spkv_stored_model_get(store, fingerprint, &model, error));
    spkv_model_free(model);
    spkv_model_free(store->model);
    store->model = NULL;
    return SPKV_OK;
}
