/* The log that galleries follow. It holds slot numbers, and so nothing of any speaker. */
#include <stdlib.h>

#include "platform/process.h"
#include "store/store.h"

/* A gallery that is further behind than either of these loads afresh. */
enum { KEPT_REVISIONS = 100000, MOST_SLOTS = 65536 };

spkv_status spkv_changes_note(spkv_store *store, int64_t slot, spkv_error *error) {
    growing_array *slots = &store->changed_slots;
    if (slots->size && ((const int64_t *)slots->data)[slots_in(slots) - 1] == slot) return SPKV_OK;
    return spkv_array_append(slots, &slot, sizeof slot) ? SPKV_OK : FAIL_MEMORY(error);
}

spkv_status spkv_changes_log(spkv_store *store, spkv_error *error) {
    const int64_t unique[] = {spkv_wall_nanoseconds(), spkv_process_id(), (intptr_t)store};
    bool fits = slots_in(&store->changed_slots) <= MOST_SLOTS;
    parameters values = {{(int64_t)spkv_hash(unique, sizeof unique), fits ? KEPT_REVISIONS : 1},
                         {{store->changed_slots.data, fits ? store->changed_slots.size : 0}}};
    TRY(spkv_db_run(store->db,
                    "INSERT INTO [changes]"
                    " VALUES(coalesce((SELECT max(revision) FROM [changes]), 0) + 1, ?1, ?4)",
                    values, error));
    return spkv_db_run(
        store->db,
        "DELETE FROM [changes] WHERE revision <= (SELECT max(revision) FROM [changes]) - ?2",
        values, error);
}

typedef struct {
    store_moment from, now;
    growing_array *slots;
    bool known;
} log_reader;

static spkv_status read_revision(void *shared, const cell *row, spkv_error *error) {
    log_reader *reader = shared;
    reader->now = (store_moment){row[0].number, row[1].number};
    if (reader->now.revision == reader->from.revision) {
        reader->known = reader->now.stamp == reader->from.stamp;
        return SPKV_OK;
    }
    span slots = row[2].bytes;
    if (slots.size % sizeof(int64_t) || slots_in(reader->slots) > MOST_SLOTS) reader->known = false;
    if (!reader->known || spkv_array_append(reader->slots, slots.data, slots.size)) return SPKV_OK;
    return FAIL_MEMORY(error);
}

static int ascending(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static void drop_repeats(growing_array *array) {
    int64_t *slots = array->data;
    size_t kept = 0;
    if (array->size) qsort(slots, slots_in(array), sizeof *slots, ascending);
    for (size_t i = 0; i < slots_in(array); i++)
        if (!kept || slots[i] != slots[kept - 1]) slots[kept++] = slots[i];
    array->size = kept * sizeof *slots;
}

spkv_status spkv_changes_since(spkv_store *store, store_moment *moment, growing_array *slots,
                               bool *known, spkv_error *error) {
    log_reader reader = {.from = *moment, .slots = slots};
    /* A store of release 1.0 has no log until it is first written to. */
    bool has_log = store->db->version == STORE_VERSION;
    if (has_log && moment->revision)
        TRY(spkv_db_query(
            store->db,
            "SELECT revision, stamp, slots FROM [changes] WHERE revision >= ?1 ORDER BY revision",
            (parameters){{moment->revision}}, read_revision, &reader, error));
    if (has_log && !reader.now.revision)
        TRY(spkv_db_query(
            store->db, "SELECT revision, stamp, NULL FROM [changes] ORDER BY revision DESC LIMIT 1",
            (parameters){0}, read_revision, &reader, error));
    drop_repeats(slots);
    *moment = reader.now;
    *known = reader.known;
    return SPKV_OK;
}
