/* What is particular to a store in an SQLite file. */
#include <sys/stat.h>

#include "places.h"
#include "synthetic.h"

static void removal_leaves_no_bytes(void **state) {
    (void)state;
    enum { COUNT = 1500 };
    const char *path = temporary_path("erased.db");
    saved form = saved_voiceprint(reader);
    char **ids = scratch(COUNT, sizeof *ids);
    spkv_voiceprint **voiceprints = scratch(COUNT, sizeof(spkv_voiceprint *));
    uint64_t seed = 1;
    for (int i = 0; i < COUNT; i++) {
        snprintf(ids[i] = scratch(256, 1), 256, "%s%0*d", i % 3 ? "gone-" : "kept-",
                 (int)uniform(&seed, 5, 200), i);
        voiceprints[i] =
            i % 3 ? card_player : synthetic_voiceprint(form.data, form.size, (uint64_t)i);
    }
    spkv_store *store;
    OK(spkv_store_open, path, SPKV_STORE_CREATE, &store);
    OK(spkv_store_put_batch, store, (const char **)ids, (const spkv_voiceprint **)voiceprints,
       COUNT, NULL, SPKV_PUT_NEW);
    form = saved_voiceprint(card_player);
    const unsigned char *vector = form.data + form.size - 100;
    unsigned char *file;
    size_t size = read_whole(path, &file), gone = 0;
    assert_non_null(memmem(file, size, vector, 16));
    for (int i = 0; i < COUNT; i++) {
        if (i % 3) ids[gone++] = ids[i];
        else spkv_voiceprint_free(voiceprints[i]);
    }
    OK(spkv_store_remove_batch, store, (const char **)ids, gone);
    size = read_whole(path, &file);
    assert_non_null(memmem(file, size, "kept-", 5));
    assert_null(memmem(file, size, "gone-", 5));
    assert_null(memmem(file, size, vector, 16));
    assert_int_not_equal(access(temporary_path("erased.db-journal"), F_OK), 0);
    OK(spkv_store_put, store, ids[0], reader, NULL, SPKV_PUT_NEW);
    assert_true(read_whole(path, &file) <= size);
    spkv_store_free(store);
}

static void files_are_private_and_reading_makes_none(void **state) {
    (void)state;
    const char *path = temporary_path("file:private.db?mode=ro");
    spkv_store *store;
    struct stat status;
    EXPECT(SPKV_ERROR_NOT_FOUND, spkv_store_open, path, SPKV_STORE_EXISTING, &store);
    assert_int_not_equal(stat(path, &status), 0);
    assert_int_equal(chdir(temporary_path("")), 0);
    OK(spkv_store_open, "file:private.db?mode=ro", SPKV_STORE_CREATE, &store);
    assert_ids(store, "");
    OK(spkv_store_put, store, "a", reader, NULL, SPKV_PUT_NEW);
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    spkv_store_free(store);
}

static void assert_refused_untouched(const char *path, spkv_status expected) {
    unsigned char *before, *after;
    size_t size = read_whole(path, &before);
    spkv_store *store;
    EXPECT(expected, spkv_store_open, path, SPKV_STORE_CREATE, &store);
    assert_int_equal(read_whole(path, &after), size);
    assert_memory_equal(before, after, size);
}

static void other_files_are_refused_and_left_alone(void **state) {
    (void)state;
    spkv_bytes *text;
    OK(spkv_bytes_create, "x", 1, &text);
    OK(spkv_bytes_save, text, temporary_path("notes.txt"));
    spkv_bytes_free(text);
    assert_refused_untouched(temporary_path("notes.txt"), SPKV_ERROR_DAMAGED);
    run_sql(temporary_path("theirs.db"),
            "PRAGMA journal_mode = WAL; PRAGMA user_version = 1; CREATE TABLE records(a)");
    assert_refused_untouched(temporary_path("theirs.db"), SPKV_ERROR_DAMAGED);
    assert_message("not a libspkv store");
    spkv_store *store;
    OK(spkv_store_open, temporary_path("newer.db"), SPKV_STORE_CREATE, &store);
    OK(spkv_store_put, store, "a", reader, NULL, SPKV_PUT_NEW);
    run_sql(temporary_path("newer.db"), "PRAGMA user_version = 3");
    EXPECT(SPKV_ERROR_NEWER_FORMAT, spkv_store_remove, store, "a");
    spkv_store_free(store);
    assert_refused_untouched(temporary_path("newer.db"), SPKV_ERROR_NEWER_FORMAT);
}

static bool file_has(const char *path, const char *text) {
    if (access(path, F_OK) != 0) return false;
    /* Reading it here would drop this process's locks on it. */
    return run_program((const char *[]){"grep", "-qaF", text, path, NULL}) == 0;
}

static void removal_empties_a_write_ahead_log(void **state) {
    (void)state;
    const char *path = temporary_path("logged.db"), *log = temporary_path("logged.db-wal");
    spkv_store *store = store_at(path);
    OK(spkv_store_put, store, "gone-first", reader, NULL, SPKV_PUT_NEW);
    /* While it stays open, SQLite leaves the log in place. */
    sqlite3 *other;
    assert_int_equal(sqlite3_open(path, &other), SQLITE_OK);
    assert_int_equal(
        sqlite3_exec(other, "PRAGMA journal_mode = WAL; SELECT * FROM speakers", NULL, NULL, NULL),
        SQLITE_OK);
    OK(spkv_store_put, store, "gone-second", reader, NULL, SPKV_PUT_NEW);
    OK(spkv_store_put, store, "kept", reader, NULL, SPKV_PUT_NEW);
    assert_true(file_has(path, "gone-first") && file_has(log, "gone-second"));
    OK(spkv_store_remove_batch, store, ((const char *[]){"gone-first", "gone-second"}), 2);
    assert_false(file_has(path, "gone-") || file_has(log, "gone-"));
    assert_ids(store, "kept|");
    sqlite3_close(other);
    spkv_store_free(store);
}

static void a_store_of_the_first_release_is_migrated_only_by_a_change(void **state) {
    (void)state;
    const char *path = temporary_path("released.db");
    unsigned char *before, *after;
    copy_released_store(path);
    size_t size = read_whole(path, &before);
    spkv_store *store = store_at(path);
    saved old = exported(store);
    EXPECT(SPKV_ERROR_NOT_FOUND, spkv_store_remove, store, "nobody");
    assert_int_equal(read_whole(path, &after), size);
    assert_memory_equal(before, after, size);
    OK(spkv_store_put, store, "new", reader, NULL, SPKV_PUT_NEW);
    OK(spkv_store_remove, store, "new");
    saved migrated = exported(store);
    assert_int_equal(migrated.size, old.size);
    assert_memory_equal(migrated.data, old.data, old.size);
    spkv_store_free(store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_store_of_the_first_release_is_migrated_only_by_a_change),
        cmocka_unit_test(removal_leaves_no_bytes),
        cmocka_unit_test(removal_empties_a_write_ahead_log),
        cmocka_unit_test(other_files_are_refused_and_left_alone),
        cmocka_unit_test(files_are_private_and_reading_makes_none)};
    return cmocka_run_group_tests(tests, enroll_both, free_both);
}
