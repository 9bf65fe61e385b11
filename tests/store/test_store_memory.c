/* Failing each of SQLite's own allocations in turn. */
#include <sqlite3.h>

#include "retried.h"

static sqlite3_mem_methods real;

static void *faulty_malloc(int size) { return allocation_fails() ? NULL : real.xMalloc(size); }
static void *faulty_realloc(void *old, int size) {
    return allocation_fails() ? NULL : real.xRealloc(old, size);
}

static int install(void **state) {
    (void)state;
    may_get_by = true;
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &real);
    sqlite3_mem_methods faulty = real;
    faulty.xMalloc = faulty_malloc;
    faulty.xRealloc = faulty_realloc;
    /* Its pool of small blocks would hide most allocations. */
    return sqlite3_config(SQLITE_CONFIG_MALLOC, &faulty) ||
           sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0) || sqlite3_initialize();
}

static int32_t count_id(void *count, const char *id) {
    *(int *)count += strcmp(id, "a") == 0 ? 1 : 100;
    return 0;
}

static void each_failure_is_reported_and_changes_nothing(void **state) {
    (void)state;
    spkv_voiceprint *voiceprint = enroll_speaker(NULL, READER), *found;
    spkv_store *store;
    spkv_calibration *calibration;
    spkv_model *model;
    spkv_bytes *bytes;
    int count = 0;
    OK(spkv_calibration_from_setup, NULL, &calibration);
    RETRIED(spkv_store_open, temporary_path("voices.db"), SPKV_STORE_CREATE, &store)
    RETRIED(spkv_store_put, store, "a", voiceprint, NULL, SPKV_PUT_NEW)
    RETRIED(spkv_store_update, store, "a", voiceprint, voiceprint)
    RETRIED(spkv_store_put_calibration, store, calibration)
    RETRIED(spkv_store_export, store, NULL, 0, &bytes)
    RETRIED(spkv_store_remove, store, "a")
    RETRIED(spkv_store_import, store, spkv_bytes_data(bytes), spkv_bytes_size(bytes), SPKV_PUT_NEW)
    spkv_store_free(store);
    RETRIED(spkv_store_open, temporary_path("voices.db"), SPKV_STORE_EXISTING, &store)
    RETRIED(spkv_store_get, store, "a", &found, &model)
    RETRIED(spkv_store_list, store, count_id, (count = 0, &count))
    assert_int_equal(count, 1);
    assert_same_voiceprint(found, voiceprint);
    spkv_store_free(store);
    assert_int_equal(sqlite3_memory_used(), 0);
    assert_true(failures > 100);
    spkv_bytes_free(bytes);
    spkv_model_free(model);
    spkv_calibration_free(calibration);
    spkv_voiceprint_free(found);
    spkv_voiceprint_free(voiceprint);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_failure_is_reported_and_changes_nothing)};
    return cmocka_run_group_tests(tests, install, NULL);
}
