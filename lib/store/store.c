/* Putting, getting and removing, each one transaction. */
#include "store/store.h"

spkv_status spkv_store_put_batch(spkv_store *store, const char *const *ids,
                                 const spkv_voiceprint *const *voiceprints, uint64_t count,
                                 const spkv_model *model, int32_t mode, spkv_error *error) {
    REQUIRE(store != NULL && ids != NULL && voiceprints != NULL);
    REQUIRE(mode == SPKV_PUT_NEW || mode == SPKV_PUT_REPLACE);
    TRY(spkv_store_begin(store, TO_WRITE, error));
    spkv_status status = spkv_records_put(store, ids, voiceprints, count, model, mode, error);
    return spkv_store_end(store, status, error);
}

spkv_status spkv_store_put(spkv_store *store, const char *id, const spkv_voiceprint *voiceprint,
                           const spkv_model *model, int32_t mode, spkv_error *error) {
    return spkv_store_put_batch(store, &id, &voiceprint, 1, model, mode, error);
}

static spkv_status swap(spkv_store *store, const char *id, const spkv_voiceprint *old,
                        const spkv_voiceprint *updated, const spkv_model *model,
                        spkv_error *error) {
    spkv_voiceprint *stored;
    TRY(spkv_record_get(store, id, &stored, error));
    bool same = stored->size == old->size && memcmp(stored->data, old->data, old->size) == 0;
    spkv_voiceprint_free(stored);
    if (!same)
        return FAIL(error, SPKV_ERROR_CONFLICT, "'%.200s' was changed by someone else meanwhile",
                    id);
    if (model)
        TRY(spkv_stored_model_keep(store, updated->fields.fingerprint, model, REFUSE_RIVAL,
                                   &(kept_model *){0}, error));
    return spkv_records_put(store, &id, &updated, 1, NULL, SPKV_PUT_REPLACE, error);
}

spkv_status spkv_store_update_with_model(spkv_store *store, const char *id,
                                         const spkv_voiceprint *old, const spkv_voiceprint *updated,
                                         const spkv_model *model, spkv_error *error) {
    REQUIRE(store != NULL && old != NULL && updated != NULL);
    TRY(spkv_store_begin(store, TO_WRITE, error));
    return spkv_store_end(store, swap(store, id, old, updated, model, error), error);
}

spkv_status spkv_store_update(spkv_store *store, const char *id, const spkv_voiceprint *old,
                              const spkv_voiceprint *updated, spkv_error *error) {
    return spkv_store_update_with_model(store, id, old, updated, NULL, error);
}

/* Ends the transaction, and yields the model if all has gone well and it is wanted. */
static spkv_status end_with_model(spkv_store *store, spkv_status status, uint64_t fingerprint,
                                  spkv_model **model, spkv_error *error) {
    kept_model *kept = NULL;
    if (status == SPKV_OK && model) status = spkv_stored_model(store, fingerprint, &kept, error);
    spkv_model *found = status == SPKV_OK && kept ? kept->model : NULL;
    if (found) add_holder(&found->holders);
    status = spkv_store_end(store, status, error);
    if (status == SPKV_OK && model) *model = found;
    else spkv_model_free(found);
    return status;
}

spkv_status spkv_store_get(spkv_store *store, const char *id, spkv_voiceprint **voiceprint,
                           spkv_model **model, spkv_error *error) {
    if (model) *model = NULL;
    REQUIRE_OUTPUT(voiceprint);
    REQUIRE(store != NULL);
    TRY(spkv_store_begin(store, TO_READ, error));
    spkv_voiceprint *found;
    spkv_status status = spkv_record_get(store, id, &found, error);
    status = end_with_model(store, status, found ? found->fields.fingerprint : 0, model, error);
    if (status == SPKV_OK) *voiceprint = found;
    else spkv_voiceprint_free(found);
    return status;
}

spkv_status spkv_store_get_model(spkv_store *store, uint64_t fingerprint, spkv_model **model,
                                 spkv_error *error) {
    REQUIRE_OUTPUT(model);
    REQUIRE(store != NULL);
    TRY(spkv_store_begin(store, TO_READ, error));
    return end_with_model(store, SPKV_OK, fingerprint, model, error);
}

spkv_status spkv_store_remove_batch(spkv_store *store, const char *const *ids, uint64_t count,
                                    spkv_error *error) {
    REQUIRE(store != NULL && ids != NULL);
    TRY(spkv_store_begin(store, TO_WRITE, error));
    spkv_status status = SPKV_OK;
    for (uint64_t i = 0; i < count && status == SPKV_OK; i++)
        status = spkv_record_remove(store, ids[i], error);
    return spkv_store_end(store, status, error);
}

spkv_status spkv_store_remove(spkv_store *store, const char *id, spkv_error *error) {
    return spkv_store_remove_batch(store, &id, 1, error);
}

spkv_status spkv_store_put_calibration(spkv_store *store, const spkv_calibration *calibration,
                                       spkv_error *error) {
    REQUIRE(store != NULL && calibration != NULL);
    TRY(spkv_store_begin(store, TO_WRITE, error));
    return spkv_store_end(store, spkv_calibration_put(store, calibration, error), error);
}
