/* The store's symbols in a build without SQLite. */
#include "base/error.h"

ALLOW_UNUSED_PARAMETERS
/* NOLINTBEGIN(misc-unused-parameters) */

static spkv_status absent(spkv_error *error) {
    return FAIL(error, SPKV_ERROR_UNSUPPORTED, "this build has no store");
}

spkv_status spkv_store_open(const char *path, int32_t mode, spkv_store **store, spkv_error *error) {
    REQUIRE_OUTPUT(store);
    return absent(error);
}

spkv_status spkv_gallery_add_store(spkv_gallery *gallery, spkv_store *store, spkv_error *error) {
    return absent(error);
}

spkv_status spkv_gallery_add_sample(spkv_gallery *gallery, spkv_store *store, uint32_t most,
                                    spkv_error *error) {
    return absent(error);
}

spkv_status spkv_gallery_follow(spkv_gallery *gallery, spkv_store *store, uint32_t share,
                                uint32_t shares, spkv_gallery_report *report, spkv_error *error) {
    return absent(error);
}

spkv_status spkv_store_put(spkv_store *store, const char *id, const spkv_voiceprint *voiceprint,
                           const spkv_model *model, int32_t mode, spkv_error *error) {
    return absent(error);
}

spkv_status spkv_store_put_batch(spkv_store *store, const char *const *ids,
                                 const spkv_voiceprint *const *voiceprints, uint64_t count,
                                 const spkv_model *model, int32_t mode, spkv_error *error) {
    return absent(error);
}

spkv_status spkv_store_update(spkv_store *store, const char *id, const spkv_voiceprint *old,
                              const spkv_voiceprint *updated, spkv_error *error) {
    return absent(error);
}

spkv_status spkv_store_get(spkv_store *store, const char *id, spkv_voiceprint **voiceprint,
                           spkv_model **model, spkv_error *error) {
    return absent(error);
}

spkv_status spkv_store_remove(spkv_store *store, const char *id, spkv_error *error) {
    return absent(error);
}

spkv_status spkv_store_remove_batch(spkv_store *store, const char *const *ids, uint64_t count,
                                    spkv_error *error) {
    return absent(error);
}

spkv_status spkv_store_list(spkv_store *store, spkv_id_callback callback, void *user_data,
                            spkv_error *error) {
    return absent(error);
}

spkv_status spkv_store_put_calibration(spkv_store *store, const spkv_calibration *calibration,
                                       spkv_error *error) {
    return absent(error);
}

spkv_status spkv_store_export(spkv_store *store, const char *const *ids, uint64_t count,
                              spkv_bytes **bytes, spkv_error *error) {
    return absent(error);
}

spkv_status spkv_store_import(spkv_store *store, const void *data, uint64_t size, int32_t mode,
                              spkv_error *error) {
    return absent(error);
}

spkv_status spkv_store_update_with_model(spkv_store *store, const char *id,
                                         const spkv_voiceprint *old, const spkv_voiceprint *updated,
                                         const spkv_model *model, spkv_error *error) {
    return absent(error);
}

spkv_status spkv_store_get_model(spkv_store *store, uint64_t fingerprint, spkv_model **model,
                                 spkv_error *error) {
    return absent(error);
}

spkv_status spkv_store_count(spkv_store *store, uint64_t *count, spkv_error *error) {
    return absent(error);
}

spkv_status spkv_store_survey(spkv_store *store, uint64_t most, spkv_speaker_callback callback,
                              void *user_data, spkv_error *error) {
    return absent(error);
}

void spkv_store_free(spkv_store *store) {}
/* NOLINTEND(misc-unused-parameters) */
