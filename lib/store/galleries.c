/* Filling a gallery from a store, and keeping it current. */
#include "speaker/gallery.h"
#include "store/store.h"

/* The first bounds a sample's work in a large store where few are on the gallery's model. */
enum { LOOKS_FOR_EACH = 32, USUAL_ID_BYTES = 16 };

typedef struct {
    spkv_store *store;
    const engine *core;
    uint64_t entry_key;
    size_t entry_size;
    store_share share;
    bool is_strict;  /* whoever cannot be added is a failure */
    bool is_by_slot; /* the members' keys */
    roster aside;
    growing_array postponed; /* slots whose voiceprints have to be fetched */
    growing_array outdated;  /* slots whose notes did not serve */
    spkv_gallery_report report;
} loader;

static spkv_status append_slot(growing_array *slots, int64_t slot, spkv_error *error) {
    return spkv_array_append(slots, &slot, sizeof slot) ? SPKV_OK : FAIL_MEMORY(error);
}

static spkv_status set_aside(loader *load, const record *stored, const void *entry,
                             const spkv_voiceprint *voiceprint, spkv_error *error) {
    int64_t key = load->is_by_slot ? stored->slot : hash_of_id(stored->id);
    TRY(spkv_roster_reserve(&load->aside, 1, stored->id.size + 1, error));
    spkv_roster_add(&load->aside, &(newcomer){(uint64_t)key, stored->id.data, stored->id.size,
                                              entry, voiceprint});
    return SPKV_OK;
}

static spkv_status add_from_voiceprint(loader *load, const record *stored, spkv_error *error) {
    speaker_name name;
    spkv_voiceprint *voiceprint;
    char entry[MAX_ENTRY];
    TRY(spkv_record_name(load->store, stored, &name, error));
    TRY(spkv_record_open(stored, &name, &voiceprint, error));
    spkv_error cause = {.size = sizeof cause};
    spkv_status status = spkv_entry_make(load->core, voiceprint, entry, &cause);
    if (status == SPKV_OK) status = set_aside(load, stored, entry, voiceprint, &cause);
    spkv_voiceprint_free(voiceprint);
    if (status != SPKV_OK) return FAIL(error, status, "'%.100s': %s", name.text, cause.message);
    return append_slot(&load->outdated, stored->slot, error);
}

static bool is_in_share(span id, store_share share) {
    return share.count == 1 ||
           (hash_of_id(id) & INT64_MAX) % SHARE_MODULUS % share.count == share.number;
}

static spkv_status load_record(loader *load, const record *stored, bool is_whole,
                               spkv_error *error) {
    if (!is_in_share(stored->id, load->share)) return SPKV_OK;
    note kept;
    bool has_note = stored->id.size <= MAX_ID && spkv_note_read(stored, &kept);
    if (has_note && kept.key && kept.key == load->entry_key && kept.entry.size == load->entry_size)
        return set_aside(load, stored, kept.entry.data, NULL, error);
    if (has_note && !load->is_strict && kept.fingerprint != load->core->model->info.fingerprint) {
        load->report.on_other_models++;
        return SPKV_OK;
    }
    if (!is_whole) return append_slot(&load->postponed, stored->slot, error);
    spkv_error cause;
    cause.size = sizeof cause;
    spkv_status status = add_from_voiceprint(load, stored, &cause);
    if (status == SPKV_OK) return SPKV_OK;
    if (!load->is_strict && status == SPKV_ERROR_MISMATCH) load->report.on_other_models++;
    else if (!load->is_strict && is_damage(status)) load->report.damaged++;
    else return FAIL(error, status, "%s", cause.message);
    return SPKV_OK;
}

static spkv_status load_scanned(void *load, const record *stored, spkv_error *error) {
    return load_record(load, stored, stored->voiceprint.size > 0, error);
}

static spkv_status load_fetched(void *load, const record *stored, spkv_error *error) {
    return load_record(load, stored, true, error);
}

static spkv_status load_slots(loader *load, const int64_t *slots, size_t count, spkv_error *error) {
    database *db = load->store->db;
    return db->calls->records->fetch(db, slots, count, load_fetched, load, error);
}

static spkv_status load_everyone(loader *load, spkv_error *error) {
    database *db = load->store->db;
    int64_t count;
    TRY(spkv_records_count(load->store, &count, error));
    /* With some to spare, since growing copies all and holds up the searches. */
    size_t room = (size_t)MIN((count + count / 8) / load->share.count, INT32_MAX / 64);
    TRY(spkv_roster_reserve(&load->aside, room, room * USUAL_ID_BYTES, error));
    TRY(db->calls->records->scan(db, load->share, !load->entry_key, load_scanned, load, error));
    return load_slots(load, load->postponed.data, slots_in(&load->postponed), error);
}

/* Call `finish` whatever comes of the load. */
static loader start(spkv_gallery *gallery, spkv_store *store) {
    mutex_lock(&gallery->changing);
    return (loader){.store = store,
                    .core = &gallery->core,
                    .entry_key = spkv_entry_key(&gallery->core),
                    .entry_size = spkv_entry_size(&gallery->core),
                    .share = {0, 1},
                    .aside = spkv_gallery_aside(gallery)};
}

static spkv_status finish(loader *load, spkv_gallery *gallery, spkv_status status) {
    mutex_unlock(&gallery->changing);
    spkv_roster_free(&load->aside);
    if (status == SPKV_OK && load->entry_key)
        spkv_notes_renew(load->store, load->core->model->info.fingerprint, load->entry_key,
                         &load->outdated);
    spkv_free(load->postponed.data);
    spkv_free(load->outdated.data);
    return status;
}

static spkv_status keep_slot(void *slots, const cell *row, spkv_error *error) {
    return append_slot(slots, row->number, error);
}

static spkv_status load_sample(loader *load, size_t most, spkv_error *error) {
    TRY(spkv_db_query(load->store->db, "SELECT slot FROM [speakers] ORDER BY hash LIMIT ?1",
                      (parameters){{(int64_t)most * LOOKS_FOR_EACH}}, keep_slot, &load->postponed,
                      error));
    const int64_t *slots = load->postponed.data;
    size_t left = slots_in(&load->postponed);
    for (size_t count; (count = MIN(left, most - load->aside.rows.count)); slots += count) {
        TRY(load_slots(load, slots, count, error));
        left -= count;
    }
    return SPKV_OK;
}

/* A strict load is of everyone. */
static spkv_status add(loader *load, spkv_gallery *gallery, uint32_t most, spkv_error *error) {
    TRY(spkv_gallery_check_unbound(gallery, error));
    TRY(spkv_store_begin(load->store, TO_READ, error));
    spkv_status status =
        load->is_strict ? load_everyone(load, error) : load_sample(load, most, error);
    TRY(spkv_store_end(load->store, status, error));
    return spkv_gallery_take(gallery, &load->aside, error);
}

spkv_status spkv_gallery_add_store(spkv_gallery *gallery, spkv_store *store, spkv_error *error) {
    REQUIRE(gallery != NULL && store != NULL);
    loader load = start(gallery, store);
    load.is_strict = true;
    return finish(&load, gallery, add(&load, gallery, 0, error));
}

spkv_status spkv_gallery_add_sample(spkv_gallery *gallery, spkv_store *store, uint32_t most,
                                    spkv_error *error) {
    REQUIRE(gallery != NULL && store != NULL);
    loader load = start(gallery, store);
    return finish(&load, gallery, add(&load, gallery, most, error));
}

static spkv_status follow(loader *load, spkv_gallery *gallery, growing_array *changed,
                          spkv_error *error) {
    following *followed = &gallery->followed;
    if (!followed->shares && gallery->members.rows.count)
        return FAIL(error, SPKV_ERROR_STATE, "only an empty gallery can begin to follow a store");
    store_moment moment = {0};
    if (followed->share == load->share.number && followed->shares == load->share.count)
        moment = (store_moment){followed->revision, followed->stamp};
    bool known = false;
    TRY(spkv_store_begin(load->store, TO_READ, error));
    spkv_status status = spkv_changes_since(load->store, &moment, changed, &known, error);
    if (status == SPKV_OK)
        status = known ? load_slots(load, changed->data, slots_in(changed), error)
                       : load_everyone(load, error);
    TRY(spkv_store_end(load->store, status, error));
    spkv_gallery_report *report = &load->report;
    report->reloaded = !known;
    report->put = load->aside.rows.count;
    if (known) {
        TRY(spkv_gallery_merge(gallery, &load->aside, changed->data, slots_in(changed),
                               &report->removed, error));
    } else {
        report->removed = gallery->members.rows.count;
        spkv_gallery_swap(gallery, &load->aside);
    }
    *followed = (following){load->share.number, load->share.count, moment.revision, moment.stamp};
    return SPKV_OK;
}

spkv_status spkv_gallery_follow(spkv_gallery *gallery, spkv_store *store, uint32_t share,
                                uint32_t shares, spkv_gallery_report *report, spkv_error *error) {
    REQUIRE(gallery != NULL && store != NULL);
    REQUIRE(share < shares && shares <= MAX_SHARES);
    if (report) REQUIRE_STRUCT(report);
    loader load = start(gallery, store);
    growing_array changed = {0};
    load.share = (store_share){share, shares};
    load.is_by_slot = true;
    spkv_status status = finish(&load, gallery, follow(&load, gallery, &changed, error));
    spkv_free(changed.data);
    if (status == SPKV_OK && report) WRITE_STRUCT(report, &load.report);
    return status;
}
