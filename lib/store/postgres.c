/* A store's tables and transactions on PostgreSQL. */
#include "store/postgres.h"

#include <string.h>

/* Writers queue on [format], whose lock does not hold up readers. */
static const char *const tables[] = {
    "CREATE TABLE [format](version bigint PRIMARY KEY)",
    "CREATE TABLE [models](fingerprint bigint PRIMARY KEY, checksum bigint NOT NULL,"
    " data bytea NOT NULL)",
    "CREATE TABLE [calibrations](serial bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,"
    " model bigint NOT NULL, data bytea NOT NULL)",
    "CREATE TABLE [retired](checksum bigint PRIMARY KEY)",
    "CREATE TABLE [changes](revision bigint PRIMARY KEY, stamp bigint NOT NULL,"
    " slots bytea NOT NULL)",
    "CREATE TABLE [speakers](slot bigint PRIMARY KEY, hash bigint NOT NULL, id bytea NOT NULL,"
    " note bytea NOT NULL, voiceprint bytea NOT NULL)",
    "CREATE INDEX ON [speakers](hash)",
    /* Statistics would keep samples of the rows after they are removed. */
    "ALTER TABLE [speakers] ALTER id SET STATISTICS 0, ALTER hash SET STATISTICS 0,"
    " ALTER note SET STATISTICS 0, ALTER voiceprint SET STATISTICS 0,"
    " ALTER voiceprint SET STORAGE EXTERNAL",
    "INSERT INTO [format] VALUES(?1)"};

/* Plans are kept, and one that was made while a table was small must suit it when it is large. A
 * commit must be on disk, and no lock is awaited for ever. */
static const char settings[] =
    "SELECT set_config(name, new, false) FROM pg_settings JOIN (VALUES"
    " ('enable_seqscan', 'on', 'off'), ('enable_bitmapscan', 'on', 'off'), ('jit', 'on', 'off'),"
    " ('synchronous_commit', 'off', 'on'), ('lock_timeout', '0', '60s'))"
    " AS changes(name, old, new) USING(name) WHERE setting = old";

static spkv_status connect_and_set_up(postgres_database *own, spkv_error *error) {
    int64_t lock_timeout;
    TRY(spkv_postgres_connect(own, error));
    TRY(spkv_db_run(&own->base, settings, (parameters){0}, error));
    TRY(spkv_db_number(&own->base,
                       "SELECT setting::bigint FROM pg_settings WHERE name = 'lock_timeout'",
                       (parameters){0}, &lock_timeout, error));
    own->link.patience = (int)MIN(lock_timeout + lock_timeout / 4 + 2000, INT32_MAX);
    return SPKV_OK;
}

/* The limit is for a client that freezes, or is cut off, while it holds up the other writers. */
static spkv_status begin_writing(database *db, spkv_error *error) {
    TRY(spkv_db_run(db, "BEGIN ISOLATION LEVEL READ COMMITTED", (parameters){0}, error));
    return spkv_db_run(db, "SET LOCAL idle_in_transaction_session_timeout = '30s'", (parameters){0},
                       error);
}

static spkv_status try_to_begin(postgres_database *own, spkv_error *error) {
    database *db = &own->base;
    if (!own->link.connection) TRY(connect_and_set_up(own, error));
    if (own->purpose == TO_WRITE) {
        TRY(begin_writing(db, error));
        TRY(spkv_db_run(db, "LOCK TABLE [format] IN EXCLUSIVE MODE", (parameters){0}, error));
    } else {
        TRY(spkv_db_run(db, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", (parameters){0},
                        error));
    }
    TRY(spkv_db_number(db, "SELECT max(version) FROM [format]", (parameters){0}, &db->version,
                       error));
    if (db->version >= STORE_VERSION) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_DAMAGED, "the PostgreSQL store has lost its version");
}

static spkv_status begin(database *db, intent purpose, spkv_error *error) {
    postgres_database *own = (postgres_database *)db;
    own->purpose = purpose;
    own->last_slot = 0;
    own->absent_count = 0;
    /* A connection may have dropped since the last call, which is no failure of this one. */
    if (own->link.connection) {
        spkv_error cause = {.size = sizeof cause};
        spkv_status status = try_to_begin(own, &cause);
        if (status == SPKV_OK) return SPKV_OK;
        if (status != SPKV_ERROR_UNAVAILABLE) return FAIL(error, status, "%s", cause.message);
    }
    return try_to_begin(own, error);
}

static spkv_status commit(postgres_database *own, spkv_error *error) {
    spkv_error cause = {.size = sizeof cause};
    spkv_status status = spkv_db_run(&own->base, "COMMIT", (parameters){0}, &cause);
    if (status == SPKV_OK) status = spkv_postgres_sync(own, true, &cause);
    if (status == SPKV_OK) return SPKV_OK;
    if (status != SPKV_ERROR_UNAVAILABLE) return FAIL(error, status, "%s", cause.message);
    return FAIL(error, SPKV_ERROR_OUTCOME_UNKNOWN, "the change may or may not have been made: %s",
                cause.message);
}

static spkv_status end(database *db, spkv_status status, spkv_error *error) {
    postgres_database *own = (postgres_database *)db;
    if (status == SPKV_OK && own->purpose == TO_WRITE) return commit(own, error);
    /* A reader does not wait for the answer. Whatever goes wrong here also rolls back. */
    if (spkv_db_run(db, "ROLLBACK", (parameters){0}, NULL) == SPKV_OK)
        spkv_postgres_sync(own, own->purpose == TO_WRITE, NULL);
    return status;
}

static void close_database(database *db) {
    postgres_database *own = (postgres_database *)db;
    spkv_postgres_disconnect(own);
    spkv_free(own->address);
    spkv_free(own);
}

static spkv_status look_for_tables(database *db, int64_t *found, spkv_error *error) {
    return spkv_db_number(
        db, "SELECT count(*) FROM pg_class WHERE relname = '[format]' AND pg_table_is_visible(oid)",
        (parameters){0}, found, error);
}

/* Servers that start at once take turns, on a lock whose number spells "SPKV". */
static spkv_status create_tables(postgres_database *own, spkv_error *error) {
    database *db = &own->base;
    int64_t found;
    TRY(begin_writing(db, error));
    TRY(spkv_db_run(db, "SELECT pg_advisory_xact_lock(?1)", (parameters){{0x53504b56}}, error));
    TRY(look_for_tables(db, &found, error));
    for (size_t i = 0; !found && i < COUNT_OF(tables); i++)
        TRY(spkv_db_run(db, tables[i], (parameters){{STORE_VERSION}}, error));
    return commit(own, error);
}

spkv_status spkv_postgres_open(const char *address, int32_t mode, database **db,
                               spkv_error *error) {
    static const backend calls = {
        begin, end, spkv_postgres_query, close_database, &spkv_postgres_records, false};
    postgres_database *own = spkv_alloc(1, sizeof *own);
    if (!own) return FAIL_MEMORY(error);
    own->base.calls = &calls;
    *db = &own->base;
    own->address = spkv_duplicate(address, strlen(address) + 1);
    if (!own->address) return FAIL_MEMORY(error);
    int64_t found;
    TRY(spkv_libpq_load(&own->pq, error));
    TRY(spkv_libpq_check_address(&own->pq, address, error));
    TRY(connect_and_set_up(own, error));
    TRY(look_for_tables(*db, &found, error));
    if (found) return SPKV_OK;
    if (mode == SPKV_STORE_CREATE) return create_tables(own, error);
    return FAIL(error, SPKV_ERROR_NOT_FOUND, "the PostgreSQL database has no store yet");
}
