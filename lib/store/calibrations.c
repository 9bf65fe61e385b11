/* A store's calibrations, which replace its models' own. The checksum of one that has been replaced
 * is kept as retired, so that an old copy of a model cannot bring it back unnoticed. */
#include <inttypes.h>

#include "model/builtin.h"
#include "store/store.h"

static const char of_model[] =
    "SELECT serial, data FROM [calibrations] WHERE model = ?1 ORDER BY serial";

static int64_t checksum_of(const spkv_calibration *calibration) {
    return container_checksum(calibration->data, calibration->size);
}

static spkv_status apply_row(void *shared, const cell *row, spkv_error *error) {
    spkv_model **model = shared, *plain = *model;
    spkv_calibration *calibration;
    TRY(spkv_calibration_from_bytes(row[1].bytes.data, row[1].bytes.size, &calibration, error));
    spkv_status status = spkv_model_with_calibration(plain, calibration, model, error);
    spkv_calibration_free(calibration);
    spkv_model_free(plain);
    return status;
}

spkv_status spkv_calibrations_apply(spkv_store *store, spkv_model **model, spkv_error *error) {
    return spkv_db_query(store->db, of_model, (parameters){{(int64_t)(*model)->info.fingerprint}},
                         apply_row, model, error);
}

/* The model's calibration for the same strategy and options, or NULL. */
static const spkv_calibration *rival_in(const spkv_model *model, const spkv_calibration *like) {
    for (uint32_t i = 0; i < model->info.calibrations; i++)
        if (spkv_calibration_same_key(like, model->calibrations[i])) return model->calibrations[i];
    return NULL;
}

spkv_status spkv_calibration_retire(spkv_store *store, int64_t checksum, spkv_error *error) {
    return spkv_db_run(store->db, "INSERT INTO [retired] VALUES(?1) ON CONFLICT DO NOTHING",
                       (parameters){{checksum}}, error);
}

typedef struct {
    const spkv_calibration *new;
    int64_t serials[MAX_CALIBRATIONS];
    size_t count;
} outdated_rows;

/* A damaged row counts too, or nothing could ever mend it. */
static spkv_status note_if_outdated(void *shared, const cell *row, spkv_error *error) {
    outdated_rows *rows = shared;
    spkv_calibration *old;
    spkv_status status =
        spkv_calibration_from_bytes(row[1].bytes.data, row[1].bytes.size, &old, NULL);
    if (status == SPKV_ERROR_MEMORY) return FAIL_MEMORY(error);
    bool outdated = old ? spkv_calibration_same_key(old, rows->new) : status == SPKV_ERROR_DAMAGED;
    if (outdated && rows->count < MAX_CALIBRATIONS) rows->serials[rows->count++] = row[0].number;
    spkv_calibration_free(old);
    return SPKV_OK;
}

static spkv_status install(spkv_store *store, const spkv_calibration *new,
                           const spkv_calibration *rival, spkv_error *error) {
    database *db = store->db;
    parameters values = {{(int64_t) new->key.fingerprint, checksum_of(new)},
                         {{new->data, new->size}}};
    outdated_rows rows = {new};
    store->has_changed_models = true;
    TRY(spkv_db_query(db, of_model, values, note_if_outdated, &rows, error));
    for (size_t i = 0; i < rows.count; i++)
        TRY(spkv_db_run(db, "DELETE FROM [calibrations] WHERE serial = ?1",
                        (parameters){{rows.serials[i]}}, error));
    if (rival) TRY(spkv_calibration_retire(store, checksum_of(rival), error));
    TRY(spkv_db_run(db, "DELETE FROM [retired] WHERE checksum = ?2", values, error));
    return spkv_db_run(db, "INSERT INTO [calibrations](model, data) VALUES(?1, ?4)", values, error);
}

spkv_status spkv_calibration_put(spkv_store *store, const spkv_calibration *calibration,
                                 spkv_error *error) {
    uint64_t fingerprint = calibration->key.fingerprint;
    kept_model *kept;
    spkv_error cause = {.size = sizeof cause};
    spkv_status status =
        spkv_stored_model_keep(store, fingerprint, NULL, REFUSE_RIVAL, &kept, &cause);
    if (status != SPKV_OK && status != SPKV_ERROR_DAMAGED)
        return FAIL(error, status, "%s", cause.message);
    TRY(install(store, calibration, status == SPKV_OK ? rival_in(kept->model, calibration) : NULL,
                error));
    /* One calibration too many would lock everyone out, so see that the model still loads. */
    return spkv_stored_model(store, fingerprint, &kept, error);
}

typedef enum { BUILT_IN, RETIRED, CURRENT } standing;

static spkv_status standing_of(spkv_store *store, const spkv_calibration *calibration,
                               standing *found, spkv_error *error) {
    const char *name = spkv_builtin_name(calibration->key.fingerprint);
    *found = BUILT_IN;
    if (name) {
        spkv_model *builtin;
        TRY(spkv_model_builtin(name, &builtin, error));
        const spkv_calibration *own = rival_in(builtin, calibration);
        bool is_own = own && checksum_of(own) == checksum_of(calibration);
        spkv_model_free(builtin);
        if (is_own) return SPKV_OK;
    }
    int64_t retired;
    TRY(spkv_db_number(store->db, "SELECT count(*) FROM [retired] WHERE checksum = ?1",
                       (parameters){{checksum_of(calibration)}}, &retired, error));
    *found = retired ? RETIRED : CURRENT;
    return SPKV_OK;
}

static spkv_status merge(spkv_store *store, const spkv_calibration *new,
                         const spkv_calibration *rival, rivalry rule, spkv_error *error) {
    if (!rival) return install(store, new, NULL, error);
    if (checksum_of(rival) == checksum_of(new)) return SPKV_OK;
    standing theirs, ours;
    TRY(standing_of(store, new, &theirs, error));
    if (theirs == BUILT_IN) return SPKV_OK;
    TRY(standing_of(store, rival, &ours, error));
    if (theirs == RETIRED && ours != RETIRED && rule != PREFER_ALWAYS) return SPKV_OK;
    if (theirs != ours || rule != REFUSE_RIVAL) return install(store, new, rival, error);
    return FAIL(error, SPKV_ERROR_CONFLICT,
                "model %016" PRIx64 " comes with one calibration of '%s', and the store has "
                "another; replacing takes the one that comes, for every speaker",
                new->key.fingerprint, new->key.strategy);
}

spkv_status spkv_calibrations_merge(spkv_store *store, const spkv_model *stored,
                                    const spkv_model *given, rivalry rule, spkv_error *error) {
    /* The last to be put is the first to be tried, as it is in the model. */
    for (uint32_t i = given->info.calibrations; i-- > 0;) {
        const spkv_calibration *new = given->calibrations[i];
        TRY(merge(store, new, rival_in(stored, new), rule, error));
    }
    return SPKV_OK;
}
