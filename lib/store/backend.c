#include "store/backend.h"

spkv_status spkv_db_query(database *db, const char *sql, parameters values, row_visitor visit,
                          void *shared, spkv_error *error) {
    return db->version ? db->calls->query(db, sql, values, visit, shared, error) : SPKV_OK;
}

spkv_status spkv_db_run(database *db, const char *sql, parameters values, spkv_error *error) {
    return db->calls->query(db, sql, values, NULL, NULL, error);
}

static spkv_status keep_number(void *number, const cell *row, spkv_error *error) {
    (void)error;
    *(int64_t *)number = row[0].number;
    return SPKV_OK;
}

spkv_status spkv_db_number(database *db, const char *sql, parameters values, int64_t *number,
                           spkv_error *error) {
    *number = 0;
    return db->calls->query(db, sql, values, keep_number, number, error);
}
