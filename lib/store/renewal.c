/* Writing afresh the notes that a new calibration, or a new release, has outdated. */
#include "store/store.h"

/* Fewer load quickly as they are. A batch is one transaction, so that other writers get turns. */
enum { FEWEST_WORTH_WRITING = 1024, AT_ONCE = 2048 };

typedef struct {
    record place;
    spkv_voiceprint *voiceprint;
    speaker_name name;
} outdated_record;

typedef struct {
    spkv_store *store;
    uint64_t fingerprint, key;
    outdated_record *records;
    size_t count;
} renewal;

/* The slot may have been renewed, or have gone to someone else, since it was read. */
static spkv_status collect(void *shared, const record *stored, spkv_error *error) {
    renewal *batch = shared;
    outdated_record *next = &batch->records[batch->count];
    note kept;
    if (spkv_note_read(stored, &kept) && kept.key == batch->key) return SPKV_OK;
    TRY(spkv_record_name(batch->store, stored, &next->name, error));
    TRY(spkv_record_open(stored, &next->name, &next->voiceprint, error));
    next->place = (record){stored->slot, stored->room, {next->name.text, stored->id.size}};
    if (next->voiceprint->fields.fingerprint == batch->fingerprint) batch->count++;
    else spkv_voiceprint_free(next->voiceprint);
    return SPKV_OK;
}

static spkv_status renew(renewal *batch, const int64_t *slots, size_t count) {
    database *db = batch->store->db;
    kept_model *model;
    TRY(spkv_stored_model(batch->store, batch->fingerprint, &model, NULL));
    TRY(db->calls->records->fetch(db, slots, count, collect, batch, NULL));
    for (size_t i = 0; i < batch->count; i++)
        TRY(spkv_record_write(batch->store, batch->records[i].place, batch->records[i].voiceprint,
                              model, NULL));
    return SPKV_OK;
}

/* Reading must not migrate a store, and one gallery's own set-up is no reason to write. */
static spkv_status check_worthwhile(const renewal *batch) {
    kept_model *model;
    if (batch->store->db->version < STORE_VERSION) return SPKV_ERROR_STATE;
    TRY(spkv_stored_model(batch->store, batch->fingerprint, &model, NULL));
    TRY(spkv_stored_model_equip(model, NULL));
    return model->entry_key == batch->key ? SPKV_OK : SPKV_ERROR_MISMATCH;
}

void spkv_notes_renew(spkv_store *store, uint64_t fingerprint, uint64_t key,
                      const growing_array *outdated) {
    renewal batch = {store, fingerprint, key};
    const int64_t *slots = outdated->data;
    size_t total = slots_in(outdated);
    if (total < FEWEST_WORTH_WRITING || spkv_store_begin(store, TO_READ, NULL) != SPKV_OK) return;
    spkv_status status = spkv_store_end(store, check_worthwhile(&batch), NULL);
    if (status == SPKV_OK) batch.records = spkv_alloc(AT_ONCE, sizeof *batch.records);
    for (size_t first = 0; batch.records && status == SPKV_OK && first < total; first += AT_ONCE) {
        status = spkv_store_begin(store, TO_WRITE, NULL);
        if (status == SPKV_OK)
            status = spkv_store_end(
                store, renew(&batch, slots + first, MIN(total - first, (size_t)AT_ONCE)), NULL);
        while (batch.count) spkv_voiceprint_free(batch.records[--batch.count].voiceprint);
    }
    spkv_free(batch.records);
}
