/* Moving speakers, with their models, between stores. */
#include <stdlib.h>

#include "store/store.h"

static const container_kind export_kind = {"XPRT", "export", 2, UINT32_MAX};

enum { ENTRY_END, ENTRY_MODEL, ENTRY_SPEAKER, ENTRY_RETIRED };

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
    kept_model *kept;
    TRY(spkv_stored_model(out->store, fingerprint, &kept, error));
    spkv_write_u32(&out->writer, ENTRY_MODEL);
    spkv_write_block(&out->writer, kept->model->data, kept->model->size);
    return SPKV_OK;
}

/* Frees the voiceprint. */
static spkv_status write_speaker(exporter *out, const char *id, spkv_voiceprint *voiceprint,
                                 spkv_error *error) {
    spkv_status status = write_model_once(out, voiceprint->fields.fingerprint, error);
    spkv_write_u32(&out->writer, ENTRY_SPEAKER);
    spkv_write_text(&out->writer, id);
    spkv_write_block(&out->writer, voiceprint->data, voiceprint->size);
    spkv_voiceprint_free(voiceprint);
    if (status != SPKV_OK || out->writer.bytes.size < export_kind.max_size - 64) return status;
    return FAIL(error, SPKV_ERROR_LIMIT,
                "an export holds at most 4 GiB; export fewer ids at a time");
}

static spkv_status write_record(void *shared, const record *stored, spkv_error *error) {
    exporter *out = shared;
    speaker_name name;
    spkv_voiceprint *voiceprint;
    TRY(spkv_record_name(out->store, stored, &name, error));
    TRY(spkv_record_open(stored, &name, &voiceprint, error));
    return write_speaker(out, name.text, voiceprint, error);
}

static spkv_status write_model_of_row(void *out, const cell *row, spkv_error *error) {
    return write_model_once(out, (uint64_t)row->number, error);
}

static spkv_status write_everyone(exporter *out, spkv_error *error) {
    database *db = out->store->db;
    /* A calibration is worth keeping before anyone is enrolled on its model. */
    TRY(spkv_db_query(db, "SELECT model FROM [calibrations] ORDER BY serial", (parameters){0},
                      write_model_of_row, out, error));
    return db->calls->records->scan(db, (store_share){0, 1}, true, write_record, out, error);
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static spkv_status write_named(exporter *out, const char *const *ids, size_t count,
                               spkv_error *error) {
    for (size_t i = 0; i < count; i++) TRY(spkv_check_id(ids[i], error));
    const char **sorted = spkv_duplicate(ids, count * sizeof *ids);
    if (!sorted) return FAIL_MEMORY(error);
    qsort(sorted, count, sizeof *sorted, by_text);
    spkv_status status = SPKV_OK;
    for (size_t i = 0; i < count && status == SPKV_OK; i++) {
        if (i && strcmp(sorted[i], sorted[i - 1]) == 0) continue;
        spkv_voiceprint *voiceprint;
        status = spkv_record_get(out->store, sorted[i], &voiceprint, error);
        if (status == SPKV_OK) status = write_speaker(out, sorted[i], voiceprint, error);
    }
    spkv_free(sorted);
    return status;
}

static spkv_status write_retired(void *writer, const cell *row, spkv_error *error) {
    (void)error;
    spkv_write_u32(writer, ENTRY_RETIRED);
    spkv_write(writer, &row->number, sizeof row->number);
    return SPKV_OK;
}

static spkv_status write_entries(exporter *out, const char *const *ids, uint64_t count,
                                 spkv_error *error) {
    if (out->store->db->version == STORE_VERSION)
        TRY(spkv_db_query(out->store->db, "SELECT checksum FROM [retired] ORDER BY checksum",
                          (parameters){0}, write_retired, &out->writer, error));
    return ids ? write_named(out, ids, (size_t)count, error) : write_everyone(out, error);
}

spkv_status spkv_store_export(spkv_store *store, const char *const *ids, uint64_t count,
                              spkv_bytes **bytes, spkv_error *error) {
    REQUIRE_OUTPUT(bytes);
    REQUIRE(store != NULL);
    TRY(spkv_store_begin(store, TO_READ, error));
    exporter out = {.store = store, .writer = spkv_write_begin(&export_kind)};
    spkv_status status = spkv_store_end(store, write_entries(&out, ids, count, error), error);
    spkv_free(out.fingerprints.data);
    spkv_write_u32(&out.writer, ENTRY_END);
    if (status == SPKV_OK) return spkv_write_end(&out.writer, bytes, error);
    spkv_free(out.writer.bytes.data);
    return status;
}

/* Speakers are put many at a time, which spares a server round trips. */
typedef struct {
    spkv_store *store;
    container_reader reader;
    bool replaces;
    const char *ids[FORESEEN];
    spkv_voiceprint *voiceprints[FORESEEN];
    size_t count;
} importer;

static void drop_speakers(importer *in) {
    while (in->count) spkv_voiceprint_free(in->voiceprints[--in->count]);
}

static spkv_status put_speakers(importer *in, spkv_error *error) {
    TRY(spkv_records_put(in->store, in->ids, (const spkv_voiceprint *const *)in->voiceprints,
                         in->count, NULL, in->replaces ? SPKV_PUT_REPLACE : PUT_NEW_OR_REPEAT,
                         error));
    drop_speakers(in);
    return SPKV_OK;
}

static spkv_status import_speaker(importer *in, spkv_error *error) {
    size_t size;
    in->ids[in->count] = spkv_read_text(&in->reader, MAX_ID);
    const void *data = spkv_read_block(&in->reader, &size);
    if (!data) return SPKV_OK;
    TRY(spkv_voiceprint_from_bytes(data, size, &in->voiceprints[in->count], error));
    return ++in->count == FORESEEN ? put_speakers(in, error) : SPKV_OK;
}

static spkv_status import_model(importer *in, spkv_error *error) {
    size_t size;
    const void *data = spkv_read_block(&in->reader, &size);
    if (!data) return SPKV_OK;
    spkv_model *model;
    TRY(spkv_model_from_bytes(data, size, &model, error));
    spkv_status status = spkv_stored_model_keep(in->store, model->info.fingerprint, model,
                                                in->replaces ? PREFER_ALWAYS : REFUSE_RIVAL,
                                                &(kept_model *){0}, error);
    spkv_model_free(model);
    return status;
}

static spkv_status import_retired(importer *in, spkv_error *error) {
    int64_t checksum;
    spkv_read_into(&in->reader, &checksum, sizeof checksum);
    return spkv_calibration_retire(in->store, checksum, error);
}

static spkv_status import_all(importer *in, spkv_error *error) {
    for (uint32_t entry; (entry = spkv_read_u32(&in->reader, ENTRY_END, ENTRY_RETIRED));) {
        if (entry == ENTRY_SPEAKER) TRY(import_speaker(in, error));
        else if (entry == ENTRY_MODEL) TRY(import_model(in, error));
        else TRY(import_retired(in, error));
    }
    TRY(spkv_read_end(&in->reader, error));
    return put_speakers(in, error);
}

spkv_status spkv_store_import(spkv_store *store, const void *data, uint64_t size, int32_t mode,
                              spkv_error *error) {
    REQUIRE(store != NULL && data != NULL);
    REQUIRE(mode == SPKV_PUT_NEW || mode == SPKV_PUT_REPLACE);
    importer in = {.store = store, .replaces = mode == SPKV_PUT_REPLACE};
    TRY(spkv_read_begin(&in.reader, &export_kind, data, size, false, error));
    TRY(spkv_store_begin(store, TO_WRITE, error));
    spkv_status status = spkv_store_end(store, import_all(&in, error), error);
    drop_speakers(&in);
    return status;
}
