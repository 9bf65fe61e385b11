/* Speakers on PostgreSQL, a row each, in few round trips. */
#include <inttypes.h>
#include <stdio.h>

#include "store/postgres.h"

/* A page of rows is held in memory, and one voiceprint can take megabytes. */
enum { PAGE_OF_NOTES = 4096, PAGE_OF_VOICEPRINTS = 256, MAX_DIGITS = 20 };

#define NOTES "SELECT slot, id, note, NULL FROM [speakers] "
#define WHOLE "SELECT slot, id, note, voiceprint FROM [speakers] "
#define NEXT_PAGE                                                                                  \
    "WHERE slot > ?1 AND (hash & 9223372036854775807) % 1000003 % (?2 >> 32) = ?2 & 65535"         \
    " ORDER BY slot LIMIT ?3"
#define IN_LIST " = ANY(string_to_array(encode(?4, 'escape'), ',')::_int8)"

_Static_assert(SHARE_MODULUS == 1000003 && MAX_SHARES <= 65535, "NEXT_PAGE has these");

typedef struct {
    record_visitor visit;
    void *shared;
    int64_t last_slot, rows;
} page_reader;

static spkv_status read_row(void *shared, const cell *row, spkv_error *error) {
    page_reader *reader = shared;
    record found = {.slot = row[0].number,
                    .id = row[1].bytes,
                    .note = row[2].bytes,
                    .voiceprint = row[3].bytes};
    reader->last_slot = found.slot;
    reader->rows++;
    return reader->visit(reader->shared, &found, error);
}

/* For a statement with IN_LIST, and at most FORESEEN numbers. */
static spkv_status query_list(database *db, const char *sql, const int64_t *numbers, size_t count,
                              row_visitor visit, void *shared, spkv_error *error) {
    char list[FORESEEN * (MAX_DIGITS + 1) + 1];
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += (size_t)snprintf(list + size, sizeof list - size, "%s%" PRId64, i ? "," : "",
                                 numbers[i]);
    return spkv_postgres_query(db, sql, (parameters){.blobs = {{list, size}}}, visit, shared,
                               error);
}

static bool is_absent(const postgres_database *own, int64_t hash) {
    for (size_t i = 0; i < own->absent_count; i++)
        if (own->absent[i] == hash) return true;
    return false;
}

static void mark_present(postgres_database *own, int64_t hash) {
    for (size_t i = own->absent_count; i-- > 0;)
        if (own->absent[i] == hash) own->absent[i] = own->absent[--own->absent_count];
}

static spkv_status note_present(void *own, const cell *row, spkv_error *error) {
    (void)error;
    mark_present(own, row[0].number);
    return SPKV_OK;
}

static spkv_status foresee(database *db, const int64_t *hashes, size_t count, spkv_error *error) {
    postgres_database *own = (postgres_database *)db;
    memcpy(own->absent, hashes, count * sizeof *hashes);
    own->absent_count = count;
    return query_list(db, "SELECT hash FROM [speakers] WHERE hash" IN_LIST, hashes, count,
                      note_present, own, error);
}

static spkv_status find(database *db, int64_t hash, record_visitor visit, void *shared,
                        spkv_error *error) {
    if (is_absent((postgres_database *)db, hash)) return SPKV_OK;
    return spkv_postgres_query(db, WHOLE "WHERE hash = ?1", (parameters){{hash}}, read_row,
                               &(page_reader){visit, shared}, error);
}

static spkv_status fetch(database *db, const int64_t *slots, size_t count, record_visitor visit,
                         void *shared, spkv_error *error) {
    for (size_t first = 0; first < count; first += FORESEEN)
        TRY(query_list(db, WHOLE "WHERE slot" IN_LIST, slots + first, MIN(count - first, FORESEEN),
                       read_row, &(page_reader){visit, shared}, error));
    return SPKV_OK;
}

static spkv_status scan(database *db, store_share share, bool whole, record_visitor visit,
                        void *shared, spkv_error *error) {
    int64_t page = whole ? PAGE_OF_VOICEPRINTS : PAGE_OF_NOTES;
    page_reader reader = {visit, shared, 0, page};
    while (reader.rows == page) {
        parameters values = {{reader.last_slot, (int64_t)share.count << 32 | share.number, page}};
        reader.rows = 0;
        TRY(spkv_postgres_query(db, whole ? WHOLE NEXT_PAGE : NOTES NEXT_PAGE, values, read_row,
                                &reader, error));
    }
    return SPKV_OK;
}

static spkv_status write(database *db, int64_t hash, record *new, spkv_error *error) {
    postgres_database *own = (postgres_database *)db;
    const char *sql = "UPDATE [speakers] SET note = ?5, voiceprint = ?6 WHERE slot = ?1";
    if (!new->slot) {
        if (!own->last_slot)
            TRY(spkv_db_number(db, "SELECT max(slot) FROM [speakers]", (parameters){0},
                               &own->last_slot, error));
        new->slot = ++own->last_slot;
        mark_present(own, hash);
        sql = "INSERT INTO [speakers] VALUES(?1, ?2, ?4, ?5, ?6)";
    }
    return spkv_db_run(
        db, sql, (parameters){{new->slot, hash}, {new->id, new->note, new->voiceprint}}, error);
}

static spkv_status erase(database *db, int64_t hash, const record *old, spkv_error *error) {
    (void)hash;
    return spkv_db_run(db, "DELETE FROM [speakers] WHERE slot = ?1", (parameters){{old->slot}},
                       error);
}

const record_calls spkv_postgres_records = {find, fetch, scan, write, erase, foresee};
