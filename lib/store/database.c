#include "store/database.h"

#include <string.h>

#include "base/file.h"

enum { STORE_VERSION = 1, BUSY_MILLISECONDS = 60000, APPLICATION_ID_OFFSET = 68 };

/* EXTRA also syncs the journal's removal, which is the commit. A write-ahead log would keep the
 * bytes of removed speakers, and so would sorting in a temporary file. */
static const char connection_settings[] =
    "PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA; PRAGMA temp_store = MEMORY;"
    "PRAGMA trusted_schema = OFF;";

/* The application id spells "SPKV". */
static const char schema[] =
    "PRAGMA application_id = 0x53504b56; PRAGMA user_version = 1;"
    "CREATE TABLE models(fingerprint INTEGER PRIMARY KEY, checksum INTEGER NOT NULL,"
    " data BLOB NOT NULL);"
    "CREATE TABLE calibrations(serial INTEGER PRIMARY KEY AUTOINCREMENT, model INTEGER NOT NULL,"
    " data BLOB NOT NULL);"
    "CREATE TABLE records(slot INTEGER PRIMARY KEY, data BLOB NOT NULL);"
    "CREATE TABLE speakers(hash INTEGER, slot INTEGER, PRIMARY KEY(hash, slot)) WITHOUT ROWID;"
    "CREATE TABLE free_slots(size INTEGER, slot INTEGER, PRIMARY KEY(size, slot)) WITHOUT ROWID;";

static const char *name_of(const spkv_store *store) {
    const char *path = sqlite3_db_filename(store->db, "main");
    return path && *path ? path : "in memory";
}

spkv_status spkv_db_check(spkv_store *store, int code, spkv_error *error) {
    code &= 0xff;
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return SPKV_OK;
    if (code == SQLITE_NOMEM || sqlite3_extended_errcode(store->db) == SQLITE_IOERR_NOMEM)
        return FAIL_MEMORY(error);
    /* The statements are fixed, so a plain error means that the tables are not ours. */
    bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR ||
                   code == SQLITE_CONSTRAINT;
    spkv_status status = code == SQLITE_BUSY ? SPKV_ERROR_BUSY
                         : damaged           ? SPKV_ERROR_DAMAGED
                                             : SPKV_ERROR_IO;
    spkv_error_set(error, status, "the store %s: %s", name_of(store), sqlite3_errmsg(store->db));
    return status;
}

spkv_status spkv_db_next(spkv_store *store, sqlite3_stmt **row, spkv_error *error) {
    int code = sqlite3_step(*row);
    if (code != SQLITE_ROW) *row = NULL;
    return spkv_db_check(store, code, error);
}

spkv_status spkv_db_query(spkv_store *store, const char *sql, parameters values, sqlite3_stmt **row,
                          spkv_error *error) {
    size_t i = 0;
    while (store->statements[i].sql && store->statements[i].sql != sql) i++;
    if (!store->statements[i].sql)
        TRY(spkv_db_check(
            store, sqlite3_prepare_v2(store->db, sql, -1, &store->statements[i].compiled, NULL),
            error));
    store->statements[i].sql = sql;
    *row = store->statements[i].compiled;
    sqlite3_reset(*row);
    int count = sqlite3_bind_parameter_count(*row);
    if (count >= 1) sqlite3_bind_int64(*row, 1, values.first);
    if (count >= 2) sqlite3_bind_int64(*row, 2, values.second);
    if (count >= 3) sqlite3_bind_blob64(*row, 3, values.blob, values.blob_size, SQLITE_STATIC);
    return spkv_db_next(store, row, error);
}

spkv_status spkv_db_run(spkv_store *store, const char *sql, parameters values, spkv_error *error) {
    sqlite3_stmt *row;
    return spkv_db_query(store, sql, values, &row, error);
}

spkv_status spkv_db_blob(sqlite3_stmt *row, int column, const void **data, size_t *size,
                         spkv_error *error) {
    *data = sqlite3_column_blob(row, column);
    if (!*data && sqlite3_errcode(sqlite3_db_handle(row)) == SQLITE_NOMEM)
        return FAIL_MEMORY(error);
    *size = (size_t)sqlite3_column_bytes(row, column);
    if (!*data) *data = "";
    return SPKV_OK;
}

static spkv_status execute(spkv_store *store, const char *sql, spkv_error *error) {
    return spkv_db_check(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL), error);
}

static spkv_status not_a_store(const spkv_store *store, spkv_error *error) {
    return FAIL(error, SPKV_ERROR_DAMAGED, "%s is not a libspkv store", name_of(store));
}

static spkv_status read_number(spkv_store *store, const char *sql, int64_t *value,
                               spkv_error *error) {
    sqlite3_stmt *row;
    TRY(spkv_db_query(store, sql, (parameters){0}, &row, error));
    *value = row ? sqlite3_column_int64(row, 0) : 0;
    sqlite3_reset(row);
    return SPKV_OK;
}

/* In every transaction, since a later release may have migrated the file meanwhile. */
static spkv_status check_format(spkv_store *store, intent purpose, spkv_error *error) {
    int64_t version, schema_changes;
    TRY(read_number(store, "PRAGMA user_version", &version, error));
    store->has_tables = version == STORE_VERSION;
    if (store->has_tables) return SPKV_OK;
    if (version > STORE_VERSION)
        return FAIL(error, SPKV_ERROR_NEWER_FORMAT, "the store %s is from a newer release",
                    name_of(store));
    TRY(read_number(store, "PRAGMA schema_version", &schema_changes, error));
    if (version || schema_changes) return not_a_store(store, error);
    store->has_tables = purpose == TO_WRITE;
    return store->has_tables ? execute(store, schema, error) : SPKV_OK;
}

spkv_status spkv_db_begin(spkv_store *store, intent purpose, spkv_error *error) {
    mutex_lock(&store->lock);
    /* If memory was short, the last rollback may not have run. */
    spkv_status status =
        sqlite3_get_autocommit(store->db) ? SPKV_OK : execute(store, "ROLLBACK", error);
    if (status == SPKV_OK)
        status = spkv_db_run(store, purpose == TO_WRITE ? "BEGIN IMMEDIATE" : "BEGIN",
                             (parameters){0}, error);
    if (status == SPKV_OK) status = check_format(store, purpose, error);
    if (status != SPKV_OK) spkv_db_end(store, status, error);
    return status;
}

spkv_status spkv_db_end(spkv_store *store, spkv_status status, spkv_error *error) {
    for (size_t i = 0; store->statements[i].sql; i++) sqlite3_reset(store->statements[i].compiled);
    if (status == SPKV_OK) status = spkv_db_run(store, "COMMIT", (parameters){0}, error);
    if (!sqlite3_get_autocommit(store->db)) execute(store, "ROLLBACK", NULL);
    mutex_unlock(&store->lock);
    return status;
}

/* Before any statement, since reading another program's database can checkpoint it or roll it
 * back. Through SQLite's own descriptor, since closing a second one would drop its locks. */
static spkv_status check_header(spkv_store *store, spkv_error *error) {
    sqlite3_file *file = NULL;
    unsigned char id[4] = {0}, first;
    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    /* Asking for the size would not do: SQLite calls a file of one byte empty. */
    int code = file->pMethods->xRead(file, &first, 1, 0);
    if (code == SQLITE_IOERR_SHORT_READ) return SPKV_OK;
    if (code == SQLITE_OK) code = file->pMethods->xRead(file, id, sizeof id, APPLICATION_ID_OFFSET);
    if (code != SQLITE_OK && code != SQLITE_IOERR_SHORT_READ)
        return FAIL(error, SPKV_ERROR_IO, "cannot read the store %s", name_of(store));
    return memcmp(id, "SPKV", sizeof id) == 0 ? SPKV_OK : not_a_store(store, error);
}

static spkv_status open_file(spkv_store *store, const char *path, int32_t mode, spkv_error *error) {
    /* SQLite gives names that start like these a meaning of their own. */
    bool special = *path == ':' || strncmp(path, "file:", 5) == 0;
    char *name = sqlite3_mprintf("%s%s", special ? "./" : "", path);
    if (!name) return FAIL_MEMORY(error);
    /* No other thread may lock the new file before the descriptor that made it is closed. */
    sqlite3_mutex *opening = sqlite3_mutex_alloc(SQLITE_MUTEX_STATIC_APP3);
    sqlite3_mutex_enter(opening);
    spkv_status status = mode == SPKV_STORE_CREATE ? spkv_file_create(path, error) : SPKV_OK;
    sqlite3_mutex_leave(opening);
    int code =
        status == SPKV_OK
            ? sqlite3_open_v2(name, &store->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL)
            : SQLITE_OK;
    sqlite3_free(name);
    TRY(status);
    if (code == SQLITE_CANTOPEN)
        return spkv_file_error(sqlite3_system_errno(store->db), "open the store", path, error);
    TRY(spkv_db_check(store, code, error));
    return check_header(store, error);
}

static spkv_status connect(spkv_store *store, const char *path, int32_t mode, spkv_error *error) {
    TRY(path ? open_file(store, path, mode, error)
             : spkv_db_check(store, sqlite3_open(":memory:", &store->db), error));
    sqlite3_busy_timeout(store->db, BUSY_MILLISECONDS);
    TRY(execute(store, connection_settings, error));
    TRY(spkv_db_begin(store, TO_READ, error));
    return spkv_db_end(store, SPKV_OK, error);
}

spkv_status spkv_store_open(const char *path, int32_t mode, spkv_store **store, spkv_error *error) {
    REQUIRE_OUTPUT(store);
    REQUIRE(path == NULL || *path != 0);
    REQUIRE(mode == SPKV_STORE_EXISTING || mode == SPKV_STORE_CREATE);
    spkv_store *made = spkv_alloc(1, sizeof *made);
    if (!made || !mutex_init(&made->lock)) {
        spkv_free(made);
        return FAIL_MEMORY(error);
    }
    spkv_status status = connect(made, path, mode, error);
    if (status == SPKV_OK) *store = made;
    else spkv_store_free(made);
    return status;
}

void spkv_store_free(spkv_store *store) {
    if (!store) return;
    for (size_t i = 0; store->statements[i].sql; i++)
        sqlite3_finalize(store->statements[i].compiled);
    sqlite3_close(store->db);
    spkv_model_free(store->model);
    mutex_destroy(&store->lock);
    spkv_free(store);
}
