/* The SQLite connection behind a store: opening, transactions and statements. */
#ifndef SPKV_STORE_DATABASE_H
#define SPKV_STORE_DATABASE_H

#include <sqlite3.h>

#include "model/model.h"
#include "platform/threads.h"

enum { MAX_STATEMENTS = 32 };

struct spkv_store {
    sqlite3 *db;
    mutex lock;      /* held for each transaction */
    bool has_tables; /* an empty file is a store with nobody in it */
    struct {
        const char *sql;
        sqlite3_stmt *compiled;
    } statements[MAX_STATEMENTS];
    /* The model that was read last, and the newest calibration that it had then. */
    spkv_model *model;
    int64_t model_stamp;
};

typedef enum { TO_READ, TO_WRITE } intent;

/* After SPKV_OK, the caller must end the transaction. */
spkv_status spkv_db_begin(spkv_store *store, intent purpose, spkv_error *error);
/* Commits if `status` is SPKV_OK, and otherwise rolls back and returns it. */
spkv_status spkv_db_end(spkv_store *store, spkv_status status, spkv_error *error);
/* Turns a result code of SQLite into a status. */
spkv_status spkv_db_check(spkv_store *store, int code, spkv_error *error);

/* Bound to ?1, ?2 and ?3, as far as a statement has them. */
typedef struct {
    int64_t first, second;
    const void *blob;
    size_t blob_size;
} parameters;

/* Runs a statement, whose text is static, up to its first row; `*row` is NULL if there is none. */
spkv_status spkv_db_query(spkv_store *store, const char *sql, parameters values, sqlite3_stmt **row,
                          spkv_error *error);
spkv_status spkv_db_next(spkv_store *store, sqlite3_stmt **row, spkv_error *error);
spkv_status spkv_db_run(spkv_store *store, const char *sql, parameters values, spkv_error *error);
/* Never NULL after SPKV_OK. */
spkv_status spkv_db_blob(sqlite3_stmt *row, int column, const void **data, size_t *size,
                         spkv_error *error);

#endif
