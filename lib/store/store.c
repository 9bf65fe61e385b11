/* The store's public calls, each one transaction. */
#include <string.h>

#include "speaker/gallery.h"
#include "store/tables.h"

static spkv_status put_all(spkv_store *store, const char *const *ids,
                           const spkv_voiceprint *const *voiceprints, uint64_t count,
                           const spkv_model *model, int32_t mode, spkv_error *error) {
    for (uint64_t i = 0; i < count; i++) {
        REQUIRE(voiceprints[i] != NULL);
        uint64_t fingerprint = voiceprints[i]->fields.fingerprint;
        if (i == 0 || fingerprint != voiceprints[i - 1]->fields.fingerprint)
            TRY(spkv_stored_model_keep(store, fingerprint, model, error));
        TRY(spkv_record_put(store, ids[i], voiceprints[i], mode, error));
    }
    return SPKV_OK;
}

spkv_status spkv_store_put_batch(spkv_store *store, const char *const *ids,
                                 const spkv_voiceprint *const *voiceprints, uint64_t count,
                                 const spkv_model *model, int32_t mode, spkv_error *error) {
    REQUIRE(store != NULL && ids != NULL && voiceprints != NULL);
    REQUIRE(mode == SPKV_PUT_NEW || mode == SPKV_PUT_REPLACE);
    TRY(spkv_db_begin(store, TO_WRITE, error));
    return spkv_db_end(store, put_all(store, ids, voiceprints, count, model, mode, error), error);
}

spkv_status spkv_store_put(spkv_store *store, const char *id, const spkv_voiceprint *voiceprint,
                           const spkv_model *model, int32_t mode, spkv_error *error) {
    return spkv_store_put_batch(store, &id, &voiceprint, 1, model, mode, error);
}

static spkv_status swap(spkv_store *store, const char *id, const spkv_voiceprint *old,
                        const spkv_voiceprint *updated, spkv_error *error) {
    spkv_voiceprint *stored;
    TRY(spkv_record_get(store, id, &stored, error));
    bool same = stored->size == old->size && memcmp(stored->data, old->data, old->size) == 0;
    spkv_voiceprint_free(stored);
    if (!same)
        return FAIL(error, SPKV_ERROR_CONFLICT, "'%.200s' was changed by someone else meanwhile",
                    id);
    return put_all(store, &id, &updated, 1, NULL, SPKV_PUT_REPLACE, error);
}

spkv_status spkv_store_update(spkv_store *store, const char *id, const spkv_voiceprint *old,
                              const spkv_voiceprint *updated, spkv_error *error) {
    REQUIRE(store != NULL && old != NULL && updated != NULL);
    TRY(spkv_db_begin(store, TO_WRITE, error));
    return spkv_db_end(store, swap(store, id, old, updated, error), error);
}

spkv_status spkv_store_get(spkv_store *store, const char *id, spkv_voiceprint **voiceprint,
                           spkv_model **model, spkv_error *error) {
    if (model) *model = NULL;
    REQUIRE_OUTPUT(voiceprint);
    REQUIRE(store != NULL);
    TRY(spkv_db_begin(store, TO_READ, error));
    spkv_voiceprint *found = NULL;
    spkv_model *its_model = NULL;
    spkv_status status = spkv_record_get(store, id, &found, error);
    if (status == SPKV_OK && model)
        status = spkv_stored_model_get(store, found->fields.fingerprint, &its_model, error);
    status = spkv_db_end(store, status, error);
    if (status != SPKV_OK) {
        spkv_voiceprint_free(found);
        spkv_model_free(its_model);
        return status;
    }
    *voiceprint = found;
    if (model) *model = its_model;
    return SPKV_OK;
}

spkv_status spkv_store_remove_batch(spkv_store *store, const char *const *ids, uint64_t count,
                                    spkv_error *error) {
    REQUIRE(store != NULL && ids != NULL);
    TRY(spkv_db_begin(store, TO_WRITE, error));
    spkv_status status = SPKV_OK;
    for (uint64_t i = 0; i < count && status == SPKV_OK; i++)
        status = spkv_record_remove(store, ids[i], error);
    return spkv_db_end(store, status, error);
}

spkv_status spkv_store_remove(spkv_store *store, const char *id, spkv_error *error) {
    return spkv_store_remove_batch(store, &id, 1, error);
}

spkv_status spkv_store_list(spkv_store *store, spkv_id_callback callback, void *user_data,
                            spkv_error *error) {
    REQUIRE(store != NULL && callback != NULL);
    TRY(spkv_db_begin(store, TO_READ, error));
    return spkv_db_end(store, spkv_records_list(store, callback, user_data, error), error);
}

spkv_status spkv_store_put_calibration(spkv_store *store, const spkv_calibration *calibration,
                                       spkv_error *error) {
    REQUIRE(store != NULL && calibration != NULL);
    TRY(spkv_db_begin(store, TO_WRITE, error));
    return spkv_db_end(store, spkv_stored_calibration_put(store, calibration, error), error);
}

static spkv_status add_member(void *gallery, const char *id, const spkv_voiceprint *voiceprint,
                              spkv_error *error) {
    spkv_error cause = {.size = sizeof cause};
    spkv_status status = spkv_gallery_add(gallery, id, voiceprint, &cause);
    if (status != SPKV_OK) spkv_error_set(error, status, "'%.100s': %s", id, cause.message);
    return status;
}

spkv_status spkv_gallery_add_store(spkv_gallery *gallery, spkv_store *store, spkv_error *error) {
    REQUIRE(gallery != NULL && store != NULL);
    size_t before = (size_t)spkv_gallery_count(gallery);
    TRY(spkv_db_begin(store, TO_READ, error));
    spkv_status status =
        spkv_db_end(store, spkv_records_visit(store, add_member, gallery, error), error);
    if (status != SPKV_OK) spkv_gallery_truncate(gallery, before);
    return status;
}
