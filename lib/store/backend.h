/* What a store asks of a database: transactions, statements, and a place for records. */
#ifndef SPKV_STORE_BACKEND_H
#define SPKV_STORE_BACKEND_H

#include "base/container.h"

/* SHARE_MODULUS is a prime, so that all the bits of an id's hash decide its share. */
enum { STORE_VERSION = 2, MAX_STATEMENTS = 48, MAX_COLUMNS = 5, FORESEEN = 256 };
enum { MAX_SHARES = 4096, SHARE_MODULUS = 1000003 };

typedef enum { TO_READ, TO_WRITE } intent;

typedef struct {
    const void *data;
    size_t size;
} span;

/* Bound to ?1 to ?3, and to ?4 to ?6. */
typedef struct {
    int64_t numbers[3];
    span blobs[3];
} parameters;

/* NULL reads as 0, and as no bytes. */
typedef struct {
    int64_t number;
    span bytes;
} cell;

/* One speaker as stored, none of it checked. The id has no NUL after it. */
typedef struct {
    int64_t slot; /* from 1 up */
    size_t room;  /* for the back end's own use */
    span id, voiceprint, note;
} record;

/* The speakers whose id's hash, less its sign, modulo SHARE_MODULUS, modulo `count`, is `number`.
 */
typedef struct {
    uint32_t number, count;
} store_share;

/* What these are given lives for the call. They may read through other statements. */
typedef spkv_status (*row_visitor)(void *shared, const cell *row, spkv_error *error);
typedef spkv_status (*record_visitor)(void *shared, const record *found, spkv_error *error);

typedef struct database database;

/* Each record is filed under the hash of its id. */
typedef struct {
    spkv_status (*find)(database *db, int64_t hash, record_visitor visit, void *shared,
                        spkv_error *error);
    /* Those of the slots that are in use. */
    spkv_status (*fetch)(database *db, const int64_t *slots, size_t count, record_visitor visit,
                         void *shared, spkv_error *error);
    /* At least the records of the share; unless `whole`, their voiceprints may be left out. */
    spkv_status (*scan)(database *db, store_share share, bool whole, record_visitor visit,
                        void *shared, spkv_error *error);
    /* Takes the place of the record in `new->slot`, if that is not 0, and sets the slot. */
    spkv_status (*write)(database *db, int64_t hash, record *new, spkv_error *error);
    spkv_status (*erase)(database *db, int64_t hash, const record *old, spkv_error *error);
    /* Optional. Says that these hashes, at most FORESEEN, are the next to be found. */
    spkv_status (*foresee)(database *db, const int64_t *hashes, size_t count, spkv_error *error);
} record_calls;

typedef struct {
    /* Sets the version. Writers go one at a time, and a reader sees one moment throughout. Call
     * `end` after a failure too. */
    spkv_status (*begin)(database *db, intent purpose, spkv_error *error);
    /* Commits if `status` is SPKV_OK, and otherwise rolls back and returns it. */
    spkv_status (*end)(database *db, spkv_status status, spkv_error *error);
    /* The text is static, and has its tables' names in [brackets]. Without `visit`, a failure may
     * be reported by a later call. */
    spkv_status (*query)(database *db, const char *sql, parameters values, row_visitor visit,
                         void *shared, spkv_error *error);
    void (*close)(database *db);
    const record_calls *records;
    bool in_process; /* its locks are in this process's memory, where a fork would copy them */
} backend;

/* The start of each back end's own struct. */
struct database {
    const backend *calls;
    int64_t version; /* 0 while there are no tables; a writer finds STORE_VERSION or later */
};

/* These set `*db` even when they fail, if there is anything to close. */
spkv_status spkv_sqlite_open(const char *path, int32_t mode, database **db, spkv_error *error);
spkv_status spkv_postgres_open(const char *address, int32_t mode, database **db, spkv_error *error);

/* Finds no rows in a store that has no tables yet. */
spkv_status spkv_db_query(database *db, const char *sql, parameters values, row_visitor visit,
                          void *shared, spkv_error *error);
spkv_status spkv_db_run(database *db, const char *sql, parameters values, spkv_error *error);
/* The first column of the last row, or 0. */
spkv_status spkv_db_number(database *db, const char *sql, parameters values, int64_t *number,
                           spkv_error *error);

#endif
