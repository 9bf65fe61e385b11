/* The PostgreSQL back end. */
#ifndef SPKV_STORE_POSTGRES_H
#define SPKV_STORE_POSTGRES_H

#include "store/backend.h"
#include "store/libpq.h"

/* Statements are sent without waiting, and only one whose rows are wanted costs a round trip. */
typedef struct {
    pq_connection *connection; /* NULL after any failure, which thereby rolls back */
    const char *prepared[MAX_STATEMENTS];
    int unsynced, syncs; /* statements since the last sync; syncs that await their answer */
    int patience;        /* milliseconds of silence before the server is given up on */
} postgres_link;

typedef struct {
    database base;
    libpq pq;
    char *address;
    postgres_link link;
    /* Of the transaction under way. */
    intent purpose;
    int64_t last_slot;        /* 0 until it has been asked for */
    int64_t absent[FORESEEN]; /* hashes that nothing is filed under */
    size_t absent_count;
} postgres_database;

extern const record_calls spkv_postgres_records;

spkv_status spkv_postgres_connect(postgres_database *own, spkv_error *error);
void spkv_postgres_disconnect(postgres_database *own);
spkv_status spkv_postgres_query(database *db, const char *sql, parameters values, row_visitor visit,
                                void *shared, spkv_error *error);
/* Sends what is pending. With `wait`, it also sees that all of it has succeeded. */
spkv_status spkv_postgres_sync(postgres_database *own, bool wait, spkv_error *error);

#endif
