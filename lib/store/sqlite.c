/* The SQLite connection: opening, transactions and statements. */
#include "store/sqlite.h"

#include <string.h>

#include "base/file.h"
#include "platform/files.h"
#include "platform/process.h"

enum { BUSY_MILLISECONDS = 60000, HEADER_BYTES = 100, APPLICATION_ID_OFFSET = 68 };

/* EXTRA also syncs the journal's removal, which is the commit. Sorting in a temporary file would
 * keep the bytes of removed speakers. Only a new file takes the page size, at which records of a
 * kilobyte or two waste little. */
static const char connection_settings[] =
    "PRAGMA page_size = 16384; PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA;"
    "PRAGMA temp_store = MEMORY; PRAGMA trusted_schema = OFF;";

/* From each version to the next. The application id spells "SPKV". */
static const char *const migrations[STORE_VERSION] = {
    "PRAGMA application_id = 0x53504b56; PRAGMA user_version = 1;"
    "CREATE TABLE models(fingerprint INTEGER PRIMARY KEY, checksum INTEGER NOT NULL,"
    " data BLOB NOT NULL);"
    "CREATE TABLE calibrations(serial INTEGER PRIMARY KEY AUTOINCREMENT, model INTEGER NOT NULL,"
    " data BLOB NOT NULL);"
    "CREATE TABLE records(slot INTEGER PRIMARY KEY, data BLOB NOT NULL);"
    "CREATE TABLE speakers(hash INTEGER, slot INTEGER, PRIMARY KEY(hash, slot)) WITHOUT ROWID;"
    "CREATE TABLE free_slots(size INTEGER, slot INTEGER, PRIMARY KEY(size, slot)) WITHOUT ROWID;",

    "PRAGMA user_version = 2;"
    "CREATE TABLE retired(checksum INTEGER PRIMARY KEY);"
    "CREATE TABLE changes(revision INTEGER PRIMARY KEY, stamp INTEGER NOT NULL,"
    " slots BLOB NOT NULL);"};

static const char *name_of(const sqlite_database *own) {
    return own->path ? own->path : "in memory";
}

static spkv_status not_a_store(const sqlite_database *own, spkv_error *error) {
    return FAIL(error, SPKV_ERROR_DAMAGED, "%s is not a libspkv store", name_of(own));
}

spkv_status spkv_sqlite_check(const sqlite_database *own, int code, spkv_error *error) {
    code &= 0xff;
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return SPKV_OK;
    if (code == SQLITE_NOMEM || sqlite3_extended_errcode(own->connection) == SQLITE_IOERR_NOMEM)
        return FAIL_MEMORY(error);
    if (code == SQLITE_NOTADB) return not_a_store(own, error);
    /* The statements are fixed, so a plain error means that the tables are not ours. */
    bool damaged = code == SQLITE_CORRUPT || code == SQLITE_ERROR || code == SQLITE_CONSTRAINT;
    spkv_status status = code == SQLITE_BUSY ? SPKV_ERROR_BUSY
                         : damaged           ? SPKV_ERROR_DAMAGED
                                             : SPKV_ERROR_IO;
    return FAIL(error, status, "the store %s: %s", name_of(own), sqlite3_errmsg(own->connection));
}

static spkv_status execute(sqlite_database *own, const char *sql, spkv_error *error) {
    return spkv_sqlite_check(own, sqlite3_exec(own->connection, sql, NULL, NULL, NULL), error);
}

static spkv_status compile(sqlite_database *own, const char *sql, sqlite3_stmt **statement,
                           spkv_error *error) {
    size_t i = 0;
    while (own->statements[i].sql && own->statements[i].sql != sql) i++;
    if (!own->statements[i].sql)
        TRY(spkv_sqlite_check(
            own, sqlite3_prepare_v2(own->connection, sql, -1, &own->statements[i].compiled, NULL),
            error));
    own->statements[i].sql = sql;
    *statement = own->statements[i].compiled;
    return SPKV_OK;
}

static void bind(sqlite3_stmt *statement, const parameters *values) {
    const int numbers = COUNT_OF(values->numbers);
    int count = sqlite3_bind_parameter_count(statement);
    for (int i = 0; i < MIN(count, numbers); i++)
        sqlite3_bind_int64(statement, i + 1, values->numbers[i]);
    for (int i = numbers; i < count; i++) {
        span blob = values->blobs[i - numbers];
        sqlite3_bind_blob64(statement, i + 1, blob.size ? blob.data : "", blob.size, SQLITE_STATIC);
    }
}

static spkv_status visit_row(sqlite3_stmt *statement, row_visitor visit, void *shared,
                             spkv_error *error) {
    cell row[MAX_COLUMNS] = {0};
    for (int i = 0, count = sqlite3_column_count(statement); i < count; i++) {
        row[i].bytes.data = "";
        if (sqlite3_column_type(statement, i) == SQLITE_INTEGER) {
            row[i].number = sqlite3_column_int64(statement, i);
            continue;
        }
        const void *data = sqlite3_column_blob(statement, i);
        if (data) row[i].bytes = (span){data, (size_t)sqlite3_column_bytes(statement, i)};
        else if (sqlite3_errcode(sqlite3_db_handle(statement)) == SQLITE_NOMEM)
            return FAIL_MEMORY(error);
    }
    return visit(shared, row, error);
}

static spkv_status query(database *db, const char *sql, parameters values, row_visitor visit,
                         void *shared, spkv_error *error) {
    sqlite_database *own = (sqlite_database *)db;
    sqlite3_stmt *statement;
    TRY(compile(own, sql, &statement, error));
    bind(statement, &values);
    spkv_status status = SPKV_OK;
    for (int code = SQLITE_ROW; code == SQLITE_ROW && status == SPKV_OK;) {
        code = sqlite3_step(statement);
        if (code == SQLITE_ROW && visit) status = visit_row(statement, visit, shared, error);
        else status = spkv_sqlite_check(own, code, error);
    }
    sqlite3_reset(statement);
    return status;
}

/* Before any statement, since reading another program's database can checkpoint it or roll it
 * back. Through SQLite's own descriptor, since closing a second one would drop its locks. */
static spkv_status check_header(sqlite_database *own, spkv_error *error) {
    static const unsigned char blank[HEADER_BYTES] = {0};
    unsigned char header[HEADER_BYTES];
    sqlite3_file *file = NULL;
    sqlite3_file_control(own->connection, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    int code = file->pMethods->xRead(file, header, sizeof header, 0);
    if (code != SQLITE_OK && code != SQLITE_IOERR_SHORT_READ)
        return FAIL(error, SPKV_ERROR_IO, "cannot read the store %s", name_of(own));
    /* A large first transaction writes the header last. SQLite waits for it, or rolls it back. */
    if (memcmp(header, blank, sizeof header) == 0) return SPKV_OK;
    return memcmp(header + APPLICATION_ID_OFFSET, "SPKV", 4) == 0 ? SPKV_OK
                                                                  : not_a_store(own, error);
}

static spkv_status connect(sqlite_database *own, spkv_error *error) {
    int code = sqlite3_open_v2(own->path ? own->path : ":memory:", &own->connection,
                               SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (code == SQLITE_CANTOPEN)
        return spkv_file_error(spkv_system_errno(sqlite3_system_errno(own->connection)),
                               "open the store", name_of(own), error);
    TRY(spkv_sqlite_check(own, code, error));
    if (own->path) TRY(check_header(own, error));
    sqlite3_busy_timeout(own->connection, BUSY_MILLISECONDS);
    return execute(own, connection_settings, error);
}

static void disconnect(sqlite_database *own) {
    for (size_t i = 0; own->statements[i].sql; i++) sqlite3_finalize(own->statements[i].compiled);
    memset(own->statements, 0, sizeof own->statements);
    sqlite3_close(own->connection);
    own->connection = NULL;
}

static spkv_status note_log(void *has_log, const cell *row, spkv_error *error) {
    (void)error;
    *(bool *)has_log = row->bytes.size == 3 && memcmp(row->bytes.data, "wal", 3) == 0;
    return SPKV_OK;
}

/* In every transaction, since another program may have changed either meanwhile. */
static spkv_status read_format(sqlite_database *own, spkv_error *error) {
    database *db = &own->base;
    int64_t schema_changes = 0;
    TRY(spkv_db_number(db, "PRAGMA user_version", (parameters){0}, &db->version, error));
    TRY(query(db, "PRAGMA journal_mode", (parameters){0}, note_log, &own->has_log, error));
    if (db->version == 0)
        TRY(spkv_db_number(db, "PRAGMA schema_version", (parameters){0}, &schema_changes, error));
    return db->version < 0 || schema_changes ? not_a_store(own, error) : SPKV_OK;
}

static spkv_status begin(database *db, intent purpose, spkv_error *error) {
    sqlite_database *own = (sqlite_database *)db;
    own->has_overwritten = false;
    if (!own->connection) TRY(connect(own, error));
    /* If memory was short, the last rollback may not have run. */
    if (!sqlite3_get_autocommit(own->connection)) TRY(execute(own, "ROLLBACK", error));
    TRY(spkv_db_run(db, purpose == TO_WRITE ? "BEGIN IMMEDIATE" : "BEGIN", (parameters){0}, error));
    TRY(read_format(own, error));
    for (; purpose == TO_WRITE && db->version < STORE_VERSION; db->version++)
        TRY(execute(own, migrations[db->version], error));
    return SPKV_OK;
}

/* Moves a write-ahead log into the file and empties it, since it holds the old pages too. */
static spkv_status empty_log(sqlite_database *own, spkv_error *error) {
    int64_t end = spkv_steady_milliseconds() + BUSY_MILLISECONDS;
    int code;
    /* SQLite waits for readers, but not for another checkpoint. */
    while ((code = sqlite3_wal_checkpoint_v2(own->connection, NULL, SQLITE_CHECKPOINT_TRUNCATE,
                                             NULL, NULL)) == SQLITE_BUSY &&
           spkv_steady_milliseconds() < end)
        sqlite3_sleep(1);
    if (code == SQLITE_OK) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_OUTCOME_UNKNOWN,
                "the change is made, but the old bytes may remain in %s and its write-ahead log "
                "until the next checkpoint: %s",
                name_of(own), sqlite3_errstr(code));
}

static spkv_status end(database *db, spkv_status status, spkv_error *error) {
    sqlite_database *own = (sqlite_database *)db;
    if (status == SPKV_OK) status = spkv_db_run(db, "COMMIT", (parameters){0}, error);
    if (own->connection && !sqlite3_get_autocommit(own->connection)) execute(own, "ROLLBACK", NULL);
    if (status == SPKV_OK && own->has_log && own->has_overwritten) status = empty_log(own, error);
    /* With a log even an idle connection has locks, which a forked child would take for its own. */
    if (own->has_log) disconnect(own);
    return status;
}

static void close_database(database *db) {
    sqlite_database *own = (sqlite_database *)db;
    disconnect(own);
    sqlite3_free(own->path);
    spkv_free(own);
}

static spkv_status create_file(const char *path, spkv_error *error) {
    /* No other thread may lock the new file before the descriptor that made it is closed. */
    sqlite3_mutex *opening = sqlite3_mutex_alloc(SQLITE_MUTEX_STATIC_APP3);
    sqlite3_mutex_enter(opening);
    spkv_status status = path ? spkv_file_create(path, error) : SPKV_OK;
    sqlite3_mutex_leave(opening);
    return status;
}

spkv_status spkv_sqlite_open(const char *path, int32_t mode, database **db, spkv_error *error) {
    static const backend calls = {begin, end, query, close_database, &spkv_sqlite_records, true};
    sqlite_database *own = spkv_alloc(1, sizeof *own);
    if (!own) return FAIL_MEMORY(error);
    own->base.calls = &calls;
    *db = &own->base;
    if (!path) return connect(own, error);
    /* SQLite gives names that start like these a meaning of their own. */
    bool special = *path == ':' || strncmp(path, "file:", 5) == 0;
    own->path = sqlite3_mprintf("%s%s", special ? "./" : "", path);
    if (!own->path) return FAIL_MEMORY(error);
    TRY(create_file(mode == SPKV_STORE_CREATE ? path : NULL, error));
    TRY(connect(own, error));
    /* The working folder may have changed by the time that it is opened again. */
    sqlite3_free(own->path);
    own->path = sqlite3_mprintf("%s", sqlite3_db_filename(own->connection, "main"));
    return own->path ? SPKV_OK : FAIL_MEMORY(error);
}
