/* Speakers by id. An id is trusted only if its note or the hash that it is filed under agrees. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "speaker/rows.h"
#include "store/store.h"

#define DAMAGED_PREFIX "damaged#"

static span text_span(const char *text) { return (span){text, strlen(text)}; }

static bool is_same(span a, span b) {
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

spkv_status spkv_record_name(spkv_store *store, const record *stored, speaker_name *name,
                             spkv_error *error) {
    size_t length = MIN(stored->id.size, (size_t)MAX_ID);
    memcpy(name->text, stored->id.data, length);
    name->text[length] = 0;
    int64_t agreeing = spkv_note_read(stored, &(note){0});
    if (!agreeing)
        TRY(spkv_db_number(store->db,
                           "SELECT count(*) FROM [speakers] WHERE hash = ?1 AND slot = ?2",
                           (parameters){{hash_of_id(stored->id), stored->slot}}, &agreeing, error));
    name->is_damaged = !agreeing || spkv_check_id(name->text, NULL) != SPKV_OK;
    if (name->is_damaged)
        snprintf(name->text, sizeof name->text, DAMAGED_PREFIX "%" PRId64, stored->slot);
    return SPKV_OK;
}

static bool has_right_checksum(span saved) {
    return saved.size >= CONTAINER_TRAILER &&
           container_checksum(saved.data, saved.size) ==
               (int64_t)spkv_hash(saved.data, saved.size - CONTAINER_TRAILER);
}

spkv_status spkv_record_open(const record *stored, const speaker_name *name,
                             spkv_voiceprint **voiceprint, spkv_error *error) {
    *voiceprint = NULL;
    if (name->is_damaged)
        return FAIL(error, SPKV_ERROR_DAMAGED, "'%.200s': the id is damaged in the store",
                    name->text);
    spkv_error cause = {.size = sizeof cause};
    spkv_status status = spkv_voiceprint_from_bytes(stored->voiceprint.data,
                                                    stored->voiceprint.size, voiceprint, &cause);
    if (status == SPKV_OK) return SPKV_OK;
    /* Whatever the damage made it look like, such as the work of a later release. */
    if (!has_right_checksum(stored->voiceprint))
        return FAIL(error, SPKV_ERROR_DAMAGED, "'%.200s': the voiceprint is damaged in the store",
                    name->text);
    return FAIL(error, status, "'%.200s': %s", name->text, cause.message);
}

typedef struct {
    spkv_store *store;
    span id;
    spkv_voiceprint **voiceprint; /* NULL if it is not wanted */
    record found;                 /* its slot is 0 if there is none, and its spans are gone */
    bool has_damaged_id;
} lookup;

/* A record that is filed under an id's hash, and has no sound id of its own, is that speaker's. */
static spkv_status consider(void *shared, const record *stored, spkv_error *error) {
    lookup *wanted = shared;
    if (wanted->found.slot) return SPKV_OK;
    speaker_name name;
    name.is_damaged = false;
    if (!is_same(stored->id, wanted->id)) {
        TRY(spkv_record_name(wanted->store, stored, &name, error));
        if (!name.is_damaged) return SPKV_OK;
    }
    memcpy(name.text, wanted->id.data, wanted->id.size + 1);
    wanted->found = (record){stored->slot, stored->room};
    wanted->has_damaged_id = name.is_damaged;
    return wanted->voiceprint ? spkv_record_open(stored, &name, wanted->voiceprint, error)
                              : SPKV_OK;
}

static spkv_status find(lookup *wanted, const char *id, spkv_error *error) {
    TRY(spkv_check_id(id, error));
    database *db = wanted->store->db;
    wanted->id = text_span(id);
    TRY(db->calls->records->find(db, hash_of_id(wanted->id), consider, wanted, error));
    if (wanted->found.slot || strncmp(id, DAMAGED_PREFIX, strlen(DAMAGED_PREFIX)) != 0)
        return SPKV_OK;
    int64_t slot = strtoll(id + strlen(DAMAGED_PREFIX), NULL, 10);
    return db->calls->records->fetch(db, &slot, 1, consider, wanted, error);
}

static spkv_status find_existing(lookup *wanted, const char *id, spkv_error *error) {
    TRY(find(wanted, id, error));
    if (wanted->found.slot) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_NOT_FOUND, "'%.200s' is not enrolled", id);
}

spkv_status spkv_record_get(spkv_store *store, const char *id, spkv_voiceprint **voiceprint,
                            spkv_error *error) {
    *voiceprint = NULL;
    spkv_status status = find_existing(&(lookup){store, .voiceprint = voiceprint}, id, error);
    if (status == SPKV_OK) return SPKV_OK;
    spkv_voiceprint_free(*voiceprint);
    *voiceprint = NULL;
    return status;
}

static spkv_status erase(const lookup *old, spkv_error *error) {
    database *db = old->store->db;
    TRY(spkv_changes_note(old->store, old->found.slot, error));
    return db->calls->records->erase(db, hash_of_id(old->id), &old->found, error);
}

spkv_status spkv_record_remove(spkv_store *store, const char *id, spkv_error *error) {
    lookup old = {store};
    TRY(find_existing(&old, id, error));
    return erase(&old, error);
}

spkv_status spkv_records_count(spkv_store *store, int64_t *count, spkv_error *error) {
    *count = 0;
    if (!store->db->version) return SPKV_OK;
    return spkv_db_number(store->db, "SELECT count(*) FROM [speakers]", (parameters){0}, count,
                          error);
}

spkv_status spkv_record_write(spkv_store *store, record new, const spkv_voiceprint *voiceprint,
                              kept_model *model, spkv_error *error) {
    database *db = store->db;
    note fresh = {.fingerprint = model->model->info.fingerprint};
    growing_array saved = {0};
    char entry[MAX_ENTRY];
    TRY(spkv_stored_model_equip(model, error));
    if (model->entry_key && spkv_entry_make(&model->core, voiceprint, entry, NULL) == SPKV_OK)
        fresh = (note){fresh.fingerprint, model->entry_key, {entry, spkv_entry_size(&model->core)}};
    if (new.slot) TRY(spkv_changes_note(store, new.slot, error));
    spkv_status status = spkv_note_write(&fresh, new.id, &saved) ? SPKV_OK : FAIL_MEMORY(error);
    new.voiceprint = (span){voiceprint->data, voiceprint->size};
    new.note = (span){saved.data, saved.size};
    if (status == SPKV_OK) status = db->calls->records->write(db, hash_of_id(new.id), &new, error);
    spkv_free(saved.data);
    TRY(status);
    return spkv_changes_note(store, new.slot, error);
}

/* Whether this transaction has put the same already. */
static spkv_status check_repeat(spkv_store *store, const char *id, int64_t slot,
                                const spkv_voiceprint *voiceprint, bool *repeats,
                                spkv_error *error) {
    const int64_t *changed = store->changed_slots.data;
    size_t left = slots_in(&store->changed_slots);
    while (left && changed[left - 1] != slot) left--;
    if (!left) return SPKV_OK;
    spkv_voiceprint *first;
    TRY(spkv_record_get(store, id, &first, error));
    *repeats =
        is_same((span){first->data, first->size}, (span){voiceprint->data, voiceprint->size});
    spkv_voiceprint_free(first);
    return SPKV_OK;
}

static spkv_status put(spkv_store *store, const char *id, const spkv_voiceprint *voiceprint,
                       kept_model *model, int32_t mode, spkv_error *error) {
    lookup old = {store};
    TRY(find(&old, id, error));
    if (old.found.slot && mode != SPKV_PUT_REPLACE) {
        bool repeats = false;
        if (mode == PUT_NEW_OR_REPEAT)
            TRY(check_repeat(store, id, old.found.slot, voiceprint, &repeats, error));
        return repeats ? SPKV_OK
                       : FAIL(error, SPKV_ERROR_EXISTS, "'%.200s' is already enrolled", id);
    }
    if (old.has_damaged_id) TRY(erase(&old, error));
    record new = old.has_damaged_id ? (record){0} : old.found;
    new.id = old.id;
    return spkv_record_write(store, new, voiceprint, model, error);
}

static spkv_status foresee(database *db, const char *const *ids, size_t count, spkv_error *error) {
    if (!db->calls->records->foresee || count < 2) return SPKV_OK;
    int64_t hashes[FORESEEN];
    for (size_t i = 0; i < count; i++) {
        TRY(spkv_check_id(ids[i], error));
        hashes[i] = hash_of_id(text_span(ids[i]));
    }
    return db->calls->records->foresee(db, hashes, count, error);
}

spkv_status spkv_records_put(spkv_store *store, const char *const *ids,
                             const spkv_voiceprint *const *voiceprints, uint64_t count,
                             const spkv_model *given, int32_t mode, spkv_error *error) {
    rivalry rule = mode == SPKV_PUT_REPLACE ? PREFER_UNLESS_RETIRED : REFUSE_RIVAL;
    kept_model *model = NULL;
    for (uint64_t i = 0; i < count; i++) {
        REQUIRE(voiceprints[i] != NULL);
        uint64_t fingerprint = voiceprints[i]->fields.fingerprint;
        if (!model || fingerprint != model->model->info.fingerprint)
            TRY(spkv_stored_model_keep(store, fingerprint, given, rule, &model, error));
        if (i % FORESEEN == 0)
            TRY(foresee(store->db, ids + i, (size_t)MIN(count - i, FORESEEN), error));
        TRY(put(store, ids[i], voiceprints[i], model, mode, error));
    }
    return SPKV_OK;
}
