/* The models that a store keeps for its voiceprints. */
#include <inttypes.h>

#include "model/builtin.h"
#include "speaker/rows.h"
#include "store/store.h"

typedef struct {
    bool exists;
    int64_t checksum, last_serial;
} model_row;

static spkv_status keep_row(void *found, const cell *row, spkv_error *error) {
    (void)error;
    *(model_row *)found = (model_row){true, row[0].number, row[1].number};
    return SPKV_OK;
}

static spkv_status find_row(spkv_store *store, uint64_t fingerprint, model_row *found,
                            spkv_error *error) {
    *found = (model_row){0};
    return spkv_db_query(
        store->db,
        "SELECT checksum, (SELECT max(serial) FROM [calibrations] WHERE model = ?1)"
        " FROM [models] WHERE fingerprint = ?1",
        (parameters){{(int64_t)fingerprint}}, keep_row, found, error);
}

static spkv_status missing(uint64_t fingerprint, spkv_error *error) {
    return FAIL(error, SPKV_ERROR_NOT_FOUND, "the store does not have model %016" PRIx64,
                fingerprint);
}

static spkv_status parse_model(void *model, const cell *row, spkv_error *error) {
    return spkv_model_from_bytes(row->bytes.data, row->bytes.size, model, error);
}

/* Without the store's calibrations. The caller frees `*model` even after a failure. */
static spkv_status load(spkv_store *store, uint64_t fingerprint, int64_t checksum,
                        spkv_model **model, spkv_error *error) {
    /* The same bytes are usually compiled in, which spares reading and checking them. */
    const char *name = spkv_builtin_name(fingerprint);
    if (name) {
        TRY(spkv_model_builtin(name, model, error));
        if (container_checksum((*model)->data, (*model)->size) == checksum) return SPKV_OK;
        spkv_model_free(*model);
        *model = NULL;
    }
    TRY(spkv_db_query(store->db, "SELECT data FROM [models] WHERE fingerprint = ?1",
                      (parameters){{(int64_t)fingerprint}}, parse_model, model, error));
    if (*model && (*model)->info.fingerprint == fingerprint) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_DAMAGED, "its row holds another");
}

/* The rate changes no entry, and every calibration vouches for this one. */
static spkv_status start_engine(kept_model *kept, spkv_options *options, spkv_error *error) {
    TRY(spkv_options_set_number(options, "false-accept", 0.5, error));
    spkv_setup setup = {.size = sizeof setup, .model = kept->model, .options = options};
    TRY(spkv_engine_init(&kept->core, &setup, error));
    kept->entry_key = spkv_entry_key(&kept->core);
    return kept->entry_key ? spkv_engine_equip(&kept->core, error) : SPKV_OK;
}

spkv_status spkv_stored_model_equip(kept_model *kept, spkv_error *error) {
    if (kept->is_equipped) return SPKV_OK;
    spkv_options *options;
    TRY(spkv_options_create(&options, error));
    spkv_status status = start_engine(kept, options, NULL);
    spkv_options_free(options);
    /* A model whose strategy this build lacks can still be stored. */
    kept->is_equipped = status != SPKV_ERROR_MEMORY;
    if (status == SPKV_OK) return SPKV_OK;
    spkv_engine_release(&kept->core);
    kept->core = (engine){0};
    kept->entry_key = 0;
    return kept->is_equipped ? SPKV_OK : FAIL_MEMORY(error);
}

static void forget(kept_model *kept) {
    spkv_engine_release(&kept->core);
    spkv_model_free(kept->model);
    *kept = (kept_model){0};
}

void spkv_stored_models_forget(spkv_store *store) {
    for (size_t i = 0; i < KEPT_MODELS; i++) forget(&store->models[i]);
}

static spkv_status recall(spkv_store *store, uint64_t fingerprint, const model_row *row,
                          kept_model **kept, spkv_error *error) {
    size_t i = 0;
    while (i < KEPT_MODELS &&
           !(store->models[i].model && store->models[i].model->info.fingerprint == fingerprint))
        i++;
    kept_model *place = *kept =
        &store->models[i < KEPT_MODELS ? i : store->models_read++ % KEPT_MODELS];
    if (i < KEPT_MODELS && place->checksum == row->checksum &&
        place->last_serial == row->last_serial)
        return SPKV_OK;
    forget(place);
    place->checksum = row->checksum;
    place->last_serial = row->last_serial;
    spkv_error cause = {.size = sizeof cause};
    spkv_status status = load(store, fingerprint, row->checksum, &place->model, &cause);
    if (status == SPKV_OK) status = spkv_calibrations_apply(store, &place->model, &cause);
    if (status == SPKV_OK) return SPKV_OK;
    forget(place);
    return FAIL(error, status, "model %016" PRIx64 " in the store: %s", fingerprint, cause.message);
}

spkv_status spkv_stored_model(spkv_store *store, uint64_t fingerprint, kept_model **kept,
                              spkv_error *error) {
    model_row row;
    TRY(find_row(store, fingerprint, &row, error));
    return row.exists ? recall(store, fingerprint, &row, kept, error) : missing(fingerprint, error);
}

static spkv_status write_model(spkv_store *store, const spkv_model *model, spkv_error *error) {
    parameters values = {
        {(int64_t)model->info.fingerprint, container_checksum(model->data, model->size)},
        {{model->data, model->size}}};
    store->has_changed_models = true;
    return spkv_db_run(store->db,
                       "INSERT INTO [models] VALUES(?1, ?2, ?4) ON CONFLICT(fingerprint)"
                       " DO UPDATE SET checksum = ?2, data = ?4",
                       values, error);
}

static spkv_status write_builtin(spkv_store *store, uint64_t fingerprint, spkv_error *error) {
    const char *name = spkv_builtin_name(fingerprint);
    if (!name) return missing(fingerprint, error);
    spkv_model *builtin;
    TRY(spkv_model_builtin(name, &builtin, error));
    spkv_status status = write_model(store, builtin, error);
    spkv_model_free(builtin);
    return status;
}

spkv_status spkv_stored_model_keep(spkv_store *store, uint64_t fingerprint, const spkv_model *given,
                                   rivalry rule, kept_model **kept, spkv_error *error) {
    if (given && given->info.fingerprint != fingerprint)
        return FAIL(error, SPKV_ERROR_MISMATCH,
                    "the voiceprint was made with model %016" PRIx64 ", not %016" PRIx64,
                    fingerprint, given->info.fingerprint);
    spkv_error cause = {.size = sizeof cause};
    spkv_status status = spkv_stored_model(store, fingerprint, kept, &cause);
    if (status == SPKV_OK && !given) return SPKV_OK;
    /* A damaged copy may have brought calibrations, so it is overwritten only on request. */
    bool mends = status == SPKV_ERROR_DAMAGED && given && rule != REFUSE_RIVAL;
    if (status == SPKV_OK) TRY(spkv_calibrations_merge(store, (*kept)->model, given, rule, error));
    else if (status != SPKV_ERROR_NOT_FOUND && !mends)
        return FAIL(error, status, "%s", cause.message);
    else if (given) TRY(write_model(store, given, error));
    else TRY(write_builtin(store, fingerprint, error));
    /* One calibration too many would lock everyone out, so this also sees that it still loads. */
    return store->has_changed_models ? spkv_stored_model(store, fingerprint, kept, error) : SPKV_OK;
}
