/* A speaker's id and voiceprint live in one record that SQLite never moves.
 *
 * secure_delete wipes a row where it is, but misses the copies that rebalancing a page has left
 * behind. So records are only ever appended or overwritten in place, and the tables that do get
 * rebalanced hold nothing but slot numbers and hashes. */
#include <string.h>

#include "base/text.h"
#include "store/tables.h"

enum { SIZE_STEP = 64, CONTAINER_SIZE_OFFSET = 16 };

/* Valid until the next query. `slot` is 0 if there is no such speaker. */
typedef struct {
    int64_t hash, slot;
    const void *data;
    size_t size;
} record;

static spkv_status find(spkv_store *store, const char *id, record *found, spkv_error *error) {
    TRY(spkv_check_id(id, error));
    *found = (record){.hash = (int64_t)spkv_hash(id, strlen(id))};
    sqlite3_stmt *row = NULL;
    if (store->has_tables)
        TRY(spkv_db_query(
            store, "SELECT slot, data FROM speakers JOIN records USING(slot) WHERE hash = ?1",
            (parameters){.first = found->hash}, &row, error));
    while (row) {
        TRY(spkv_db_blob(row, 1, &found->data, &found->size, error));
        if (found->size > strlen(id) && memcmp(found->data, id, strlen(id) + 1) == 0) {
            found->slot = sqlite3_column_int64(row, 0);
            break;
        }
        TRY(spkv_db_next(store, &row, error));
    }
    return SPKV_OK;
}

static spkv_status find_existing(spkv_store *store, const char *id, record *found,
                                 spkv_error *error) {
    TRY(find(store, id, found, error));
    return found->slot ? SPKV_OK
                       : FAIL(error, SPKV_ERROR_NOT_FOUND, "'%.200s' is not enrolled", id);
}

static spkv_status parse(const char *data, size_t size, spkv_voiceprint **voiceprint,
                         spkv_error *error) {
    size_t start = strnlen(data, size) + 1;
    uint64_t length = UINT64_MAX;
    if (start + CONTAINER_HEADER <= size)
        memcpy(&length, data + start + CONTAINER_SIZE_OFFSET, sizeof length);
    if (start > size || length > size - start)
        return FAIL(error, SPKV_ERROR_DAMAGED, "a record in the store is damaged");
    return spkv_voiceprint_from_bytes(data + start, length, voiceprint, error);
}

spkv_status spkv_record_get(spkv_store *store, const char *id, spkv_voiceprint **voiceprint,
                            spkv_error *error) {
    record found;
    TRY(find_existing(store, id, &found, error));
    return parse(found.data, found.size, voiceprint, error);
}

static spkv_status overwrite(spkv_store *store, int64_t slot, const void *data, size_t size,
                             spkv_error *error) {
    sqlite3_blob *blob = NULL;
    TRY(spkv_db_check(
        store, sqlite3_blob_open(store->db, "main", "records", "data", slot, 1, &blob), error));
    spkv_status status = spkv_db_check(store, sqlite3_blob_write(blob, data, (int)size, 0), error);
    int code = sqlite3_blob_close(blob);
    return status != SPKV_OK ? status : spkv_db_check(store, code, error);
}

static spkv_status erase(spkv_store *store, const record *old, spkv_error *error) {
    void *zeros = spkv_alloc(1, old->size);
    spkv_status status =
        zeros ? overwrite(store, old->slot, zeros, old->size, error) : FAIL_MEMORY(error);
    spkv_free(zeros);
    TRY(status);
    TRY(spkv_db_run(store, "DELETE FROM speakers WHERE hash = ?1 AND slot = ?2",
                    (parameters){.first = old->hash, .second = old->slot}, error));
    return spkv_db_run(store, "INSERT INTO free_slots VALUES(?1, ?2)",
                       (parameters){.first = (int64_t)old->size, .second = old->slot}, error);
}

spkv_status spkv_record_remove(spkv_store *store, const char *id, spkv_error *error) {
    record found;
    TRY(find_existing(store, id, &found, error));
    return erase(store, &found, error);
}

static spkv_status place(spkv_store *store, const record *new, spkv_error *error) {
    sqlite3_stmt *row;
    parameters values = {.first = (int64_t) new->size, .blob = new->data, .blob_size = new->size};
    TRY(spkv_db_query(store, "SELECT slot FROM free_slots WHERE size = ?1 LIMIT 1", values, &row,
                      error));
    if (row) {
        values.second = sqlite3_column_int64(row, 0);
        sqlite3_reset(row);
        TRY(spkv_db_run(store, "DELETE FROM free_slots WHERE size = ?1 AND slot = ?2", values,
                        error));
        TRY(overwrite(store, values.second, new->data, new->size, error));
    } else {
        TRY(spkv_db_run(store, "INSERT INTO records(data) VALUES(?3)", values, error));
        values.second = sqlite3_last_insert_rowid(store->db);
    }
    values.first = new->hash;
    return spkv_db_run(store, "INSERT INTO speakers VALUES(?1, ?2)", values, error);
}

spkv_status spkv_record_put(spkv_store *store, const char *id, const spkv_voiceprint *voiceprint,
                            int32_t mode, spkv_error *error) {
    record entry;
    TRY(find(store, id, &entry, error));
    if (entry.slot && mode != SPKV_PUT_REPLACE)
        return FAIL(error, SPKV_ERROR_EXISTS, "'%.200s' is already enrolled", id);
    if (entry.slot) TRY(erase(store, &entry, error));
    size_t start = strlen(id) + 1;
    entry.size = ROUND_UP(start + voiceprint->size, SIZE_STEP);
    char *data = spkv_alloc(1, entry.size);
    if (!data) return FAIL_MEMORY(error);
    entry.data = memcpy(data, id, start);
    memcpy(data + start, voiceprint->data, voiceprint->size);
    spkv_status status = place(store, &entry, error);
    spkv_free(data);
    return status;
}

spkv_status spkv_records_visit(spkv_store *store, record_visitor visit, void *shared,
                               spkv_error *error) {
    sqlite3_stmt *row = NULL;
    if (store->has_tables)
        TRY(spkv_db_query(store, "SELECT data FROM records", (parameters){0}, &row, error));
    while (row) {
        record next;
        TRY(spkv_db_blob(row, 0, &next.data, &next.size, error));
        if (next.size && *(const char *)next.data) {
            spkv_voiceprint *voiceprint;
            TRY(parse(next.data, next.size, &voiceprint, error));
            spkv_status status = visit(shared, next.data, voiceprint, error);
            spkv_voiceprint_free(voiceprint);
            TRY(status);
        }
        TRY(spkv_db_next(store, &row, error));
    }
    return SPKV_OK;
}

spkv_status spkv_records_list(spkv_store *store, spkv_id_callback callback, void *user_data,
                              spkv_error *error) {
    sqlite3_stmt *row = NULL;
    if (store->has_tables)
        TRY(spkv_db_query(store,
                          "SELECT substr(data, 1, instr(data, x'00') - 1) AS id FROM records"
                          " WHERE length(id) ORDER BY id",
                          (parameters){0}, &row, error));
    while (row) {
        const char *id = (const char *)sqlite3_column_text(row, 0);
        if (!id) return FAIL_MEMORY(error);
        if (callback(user_data, id))
            return FAIL(error, SPKV_ERROR_CANCELLED, "listing was cancelled");
        TRY(spkv_db_next(store, &row, error));
    }
    return SPKV_OK;
}
