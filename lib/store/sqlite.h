/* The SQLite back end. */
#ifndef SPKV_STORE_SQLITE_H
#define SPKV_STORE_SQLITE_H

#include <sqlite3.h>

#include "store/backend.h"

typedef struct {
    database base;
    char *path;          /* NULL in memory */
    sqlite3 *connection; /* NULL between transactions on a file with a write-ahead log */
    struct {
        const char *sql;
        sqlite3_stmt *compiled;
    } statements[MAX_STATEMENTS];
    /* Of the transaction under way. */
    bool has_log, has_overwritten;
} sqlite_database;

extern const record_calls spkv_sqlite_records;

/* Turns a result code of SQLite into a status. */
spkv_status spkv_sqlite_check(const sqlite_database *own, int code, spkv_error *error);

#endif
