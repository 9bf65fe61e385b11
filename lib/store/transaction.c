/* Opening a store, and giving each call its transaction. */
#include <string.h>

#include "platform/process.h"
#include "store/store.h"

static spkv_status hold_forks(spkv_error *error) {
    if (spkv_forks_hold()) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_STATE,
                "this process was forked in the middle of a call on an SQLite store, and cannot "
                "use one");
}

static bool is_inherited(const spkv_store *store) {
    return store->process && store->process != spkv_process_id();
}

spkv_status spkv_store_begin(spkv_store *store, intent purpose, spkv_error *error) {
    database *db = store->db;
    if (is_inherited(store))
        return FAIL(error, SPKV_ERROR_STATE,
                    "the store was opened before a fork; open it again in this process");
    if (db->calls->in_process) TRY(hold_forks(error));
    mutex_lock(&store->lock);
    store->purpose = purpose;
    spkv_status status = db->calls->begin(db, purpose, error);
    /* Every time, since a later release may have migrated the store meanwhile. */
    if (status == SPKV_OK && db->version > STORE_VERSION)
        status = FAIL(error, SPKV_ERROR_NEWER_FORMAT, "the store is from a newer release");
    if (status != SPKV_OK) spkv_store_end(store, status, error);
    return status;
}

spkv_status spkv_store_end(spkv_store *store, spkv_status status, spkv_error *error) {
    const backend *calls = store->db->calls;
    if (status == SPKV_OK && store->purpose == TO_WRITE) status = spkv_changes_log(store, error);
    status = calls->end(store->db, status, error);
    if (status != SPKV_OK && store->has_changed_models) spkv_stored_models_forget(store);
    store->has_changed_models = false;
    spkv_free(store->changed_slots.data);
    store->changed_slots = (growing_array){0};
    mutex_unlock(&store->lock);
    if (calls->in_process) spkv_forks_release();
    return status;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool may_hold_password(const char *place) {
    return strstr(place, "password=") || (strstr(place, ":/") && strchr(place, '@'));
}

static spkv_status open_database(const char *place, int32_t mode, database **db,
                                 spkv_error *error) {
    if (place && (starts_with(place, "postgresql://") || starts_with(place, "postgres://"))) {
#ifdef SPKV_POSTGRES
        return spkv_postgres_open(place, mode, db, error);
#else
        return FAIL(error, SPKV_ERROR_UNSUPPORTED, "this build has no PostgreSQL store");
#endif
    }
    TRY(hold_forks(error));
    spkv_status status = spkv_sqlite_open(place, mode, db, error);
    spkv_forks_release();
    /* The usual message has the path, and a mistyped address has a password. */
    if (status != SPKV_OK && place && may_hold_password(place))
        return FAIL(error, status,
                    "cannot open the store: it is no file, and does not start with postgresql://");
    return status;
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
    made->process = path ? spkv_process_id() : 0;
    spkv_status status = open_database(path, mode, &made->db, error);
    if (status == SPKV_OK) status = spkv_store_begin(made, TO_READ, error);
    if (status == SPKV_OK) status = spkv_store_end(made, SPKV_OK, error);
    if (status == SPKV_OK) *store = made;
    else spkv_store_free(made);
    return status;
}

void spkv_store_free(spkv_store *store) {
    /* Closing the parent's connection would end its session, or drop this process's file locks. */
    if (!store || is_inherited(store)) return;
    if (store->db) {
        bool in_process = store->db->calls->in_process;
        if (in_process && !spkv_forks_hold()) return;
        store->db->calls->close(store->db);
        if (in_process) spkv_forks_release();
    }
    spkv_stored_models_forget(store);
    mutex_destroy(&store->lock);
    spkv_free(store);
}
