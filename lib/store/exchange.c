/* Moving speakers, with their models, between stores. */
#include <string.h>

#include "base/text.h"
#include "store/tables.h"

static const container_kind export_kind = {"XPRT", "export", 1, UINT32_MAX};

enum { ENTRY_END, ENTRY_MODEL, ENTRY_SPEAKER };

typedef struct {
    spkv_store *store;
    container_writer writer;
    growing_array fingerprints; /* of the models that are written */
} exporter;

static spkv_status write_model_once(exporter *out, uint64_t fingerprint, spkv_error *error) {
    for (size_t i = 0; i < out->fingerprints.size / sizeof fingerprint; i++)
        if (((const uint64_t *)out->fingerprints.data)[i] == fingerprint) return SPKV_OK;
    if (!spkv_array_append(&out->fingerprints, &fingerprint, sizeof fingerprint))
        return FAIL_MEMORY(error);
    spkv_model *model;
    TRY(spkv_stored_model_get(out->store, fingerprint, &model, error));
    spkv_write_u32(&out->writer, ENTRY_MODEL);
    spkv_write_block(&out->writer, model->data, model->size);
    spkv_model_free(model);
    return SPKV_OK;
}

static spkv_status write_speaker(void *shared, const char *id, const spkv_voiceprint *voiceprint,
                                 spkv_error *error) {
    exporter *out = shared;
    TRY(write_model_once(out, voiceprint->fields.fingerprint, error));
    spkv_write_u32(&out->writer, ENTRY_SPEAKER);
    spkv_write_text(&out->writer, id);
    spkv_write_block(&out->writer, voiceprint->data, voiceprint->size);
    if (out->writer.bytes.size < export_kind.max_size - 64) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_LIMIT,
                "an export holds at most 4 GiB; export fewer ids at a time");
}

static spkv_status write_named(exporter *out, const char *const *ids, uint64_t count,
                               spkv_error *error) {
    for (uint64_t i = 0; i < count; i++) {
        spkv_voiceprint *voiceprint;
        TRY(spkv_record_get(out->store, ids[i], &voiceprint, error));
        spkv_status status = write_speaker(out, ids[i], voiceprint, error);
        spkv_voiceprint_free(voiceprint);
        TRY(status);
    }
    return SPKV_OK;
}

spkv_status spkv_store_export(spkv_store *store, const char *const *ids, uint64_t count,
                              spkv_bytes **bytes, spkv_error *error) {
    REQUIRE_OUTPUT(bytes);
    REQUIRE(store != NULL);
    TRY(spkv_db_begin(store, TO_READ, error));
    exporter out = {.store = store, .writer = spkv_write_begin(&export_kind)};
    spkv_status status = ids ? write_named(&out, ids, count, error)
                             : spkv_records_visit(store, write_speaker, &out, error);
    status = spkv_db_end(store, status, error);
    spkv_free(out.fingerprints.data);
    spkv_write_u32(&out.writer, ENTRY_END);
    if (status == SPKV_OK) return spkv_write_end(&out.writer, bytes, error);
    spkv_free(out.writer.bytes.data);
    return status;
}

static spkv_status import_entry(spkv_store *store, container_reader *reader, uint32_t entry,
                                int32_t mode, spkv_error *error) {
    const char *id = entry == ENTRY_SPEAKER ? spkv_read_text(reader, MAX_ID) : NULL;
    size_t size;
    const void *data = spkv_read_block(reader, &size);
    if (!data) return SPKV_OK;
    spkv_model *model = NULL;
    spkv_voiceprint *voiceprint = NULL;
    TRY(id ? spkv_voiceprint_from_bytes(data, size, &voiceprint, error)
           : spkv_model_from_bytes(data, size, &model, error));
    spkv_status status = spkv_stored_model_keep(
        store, id ? voiceprint->fields.fingerprint : model->info.fingerprint, model, error);
    if (status == SPKV_OK && id) status = spkv_record_put(store, id, voiceprint, mode, error);
    spkv_model_free(model);
    spkv_voiceprint_free(voiceprint);
    return status;
}

static spkv_status import_all(spkv_store *store, container_reader *reader, int32_t mode,
                              spkv_error *error) {
    for (uint32_t entry; (entry = spkv_read_u32(reader, ENTRY_END, ENTRY_SPEAKER)) != ENTRY_END;)
        TRY(import_entry(store, reader, entry, mode, error));
    return spkv_read_end(reader, error);
}

spkv_status spkv_store_import(spkv_store *store, const void *data, uint64_t size, int32_t mode,
                              spkv_error *error) {
    REQUIRE(store != NULL && data != NULL);
    REQUIRE(mode == SPKV_PUT_NEW || mode == SPKV_PUT_REPLACE);
    container_reader reader;
    TRY(spkv_read_begin(&reader, &export_kind, data, size, false, error));
    TRY(spkv_db_begin(store, TO_WRITE, error));
    return spkv_db_end(store, import_all(store, &reader, mode, error), error);
}
