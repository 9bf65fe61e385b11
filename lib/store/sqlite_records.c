/* All of a speaker lives in one row that SQLite never moves.
 *
 * secure_delete wipes a row where it is, but misses the copies that rebalancing a page has left
 * behind. So records are only ever appended or overwritten in place, and the tables that do get
 * rebalanced hold nothing but slot numbers and hashes. */
#include <string.h>

#include "store/sqlite.h"

enum { SIZE_STEP = 64, CONTAINER_SIZE_OFFSET = 16 };

typedef struct {
    record_visitor visit;
    void *shared;
} visitor;

/* Takes `size` bytes from the front, or all if there are fewer. */
static span take(span *rest, uint64_t size) {
    span front = {rest->data, (size_t)MIN(size, rest->size)};
    *rest = (span){(const char *)rest->data + front.size, rest->size - front.size};
    return front;
}

static uint64_t number_at(span bytes, size_t offset, size_t size) {
    uint64_t number = 0;
    if (offset + size <= bytes.size) memcpy(&number, (const char *)bytes.data + offset, size);
    return number;
}

static spkv_status visit_row(void *shared, const cell *row, spkv_error *error) {
    const visitor *to = shared;
    span rest = row[1].bytes;
    /* More than the first byte, or one flipped bit could make a speaker vanish. */
    if (!number_at(rest, 0, sizeof(uint64_t))) return SPKV_OK;
    record found = {.slot = row[0].number, .room = rest.size};
    found.id = take(&rest, strnlen(rest.data, rest.size));
    take(&rest, 1);
    found.voiceprint = take(&rest, number_at(rest, CONTAINER_SIZE_OFFSET, sizeof(uint64_t)));
    uint64_t note_size = number_at(take(&rest, sizeof(uint32_t)), 0, sizeof(uint32_t));
    found.note = take(&rest, note_size);
    return to->visit(to->shared, &found, error);
}

static spkv_status find(database *db, int64_t hash, record_visitor visit, void *shared,
                        spkv_error *error) {
    return spkv_db_query(db,
                         "SELECT slot, data FROM speakers JOIN records USING(slot) WHERE hash = ?1",
                         (parameters){{hash}}, visit_row, &(visitor){visit, shared}, error);
}

static spkv_status fetch(database *db, const int64_t *slots, size_t count, record_visitor visit,
                         void *shared, spkv_error *error) {
    for (size_t i = 0; i < count; i++)
        TRY(spkv_db_query(db, "SELECT slot, data FROM records WHERE slot = ?1",
                          (parameters){{slots[i]}}, visit_row, &(visitor){visit, shared}, error));
    return SPKV_OK;
}

static spkv_status scan(database *db, store_share share, bool whole, record_visitor visit,
                        void *shared, spkv_error *error) {
    (void)share, (void)whole;
    return spkv_db_query(db, "SELECT slot, data FROM records", (parameters){0}, visit_row,
                         &(visitor){visit, shared}, error);
}

static spkv_status overwrite(database *db, int64_t slot, span data, spkv_error *error) {
    sqlite_database *own = (sqlite_database *)db;
    sqlite3_blob *blob = NULL;
    own->has_overwritten = true;
    TRY(spkv_sqlite_check(
        own, sqlite3_blob_open(own->connection, "main", "records", "data", slot, 1, &blob), error));
    spkv_status status =
        spkv_sqlite_check(own, sqlite3_blob_write(blob, data.data, (int)data.size, 0), error);
    int code = sqlite3_blob_close(blob);
    return status != SPKV_OK ? status : spkv_sqlite_check(own, code, error);
}

static spkv_status erase(database *db, int64_t hash, const record *old, spkv_error *error) {
    void *zeros = spkv_alloc(1, old->room);
    spkv_status status =
        zeros ? overwrite(db, old->slot, (span){zeros, old->room}, error) : FAIL_MEMORY(error);
    spkv_free(zeros);
    TRY(status);
    parameters values = {{hash, old->slot, (int64_t)old->room}};
    TRY(spkv_db_run(db, "DELETE FROM speakers WHERE hash = ?1 AND slot = ?2", values, error));
    /* The hash of a damaged id is not known, so this reads the whole table. */
    if (!sqlite3_changes(((sqlite_database *)db)->connection))
        TRY(spkv_db_run(db, "DELETE FROM speakers WHERE slot = ?2", values, error));
    return spkv_db_run(db, "INSERT OR IGNORE INTO free_slots VALUES(?3, ?2)", values, error);
}

static spkv_status place(database *db, int64_t hash, record *new, span data, spkv_error *error) {
    if (new->slot &&new->room == data.size) return overwrite(db, new->slot, data, error);
    if (new->slot) TRY(erase(db, hash, new, error));
    parameters values = {{hash, 0, (int64_t)data.size}, {data}};
    int64_t *slot = &values.numbers[1];
    TRY(spkv_db_number(db, "SELECT slot FROM free_slots WHERE size = ?3 LIMIT 1", values, slot,
                       error));
    if (*slot) {
        TRY(spkv_db_run(db, "DELETE FROM free_slots WHERE size = ?3 AND slot = ?2", values, error));
        TRY(overwrite(db, *slot, data, error));
    } else {
        TRY(spkv_db_run(db, "INSERT INTO records(data) VALUES(?4)", values, error));
        *slot = sqlite3_last_insert_rowid(((sqlite_database *)db)->connection);
    }
    new->slot = *slot;
    return spkv_db_run(db, "INSERT INTO speakers VALUES(?1, ?2)", values, error);
}

static spkv_status write(database *db, int64_t hash, record *new, spkv_error *error) {
    uint32_t note_size = (uint32_t) new->note.size;
    const span parts[] = {
        new->id, {"", 1}, new->voiceprint, {&note_size, sizeof note_size}, new->note};
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) size += parts[i].size;
    size = ROUND_UP(size, SIZE_STEP);
    char *data = spkv_alloc(1, size), *end = data;
    if (!data) return FAIL_MEMORY(error);
    for (size_t i = 0; i < COUNT_OF(parts); end += parts[i++].size)
        memcpy(end, parts[i].data, parts[i].size);
    spkv_status status = place(db, hash, new, (span){data, size}, error);
    spkv_free(data);
    return status;
}

const record_calls spkv_sqlite_records = {find, fetch, scan, write, erase, NULL};
