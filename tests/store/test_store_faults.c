/* Kills, a full disk and I/O errors at every point of writing, through a wrapped SQLite file
 * system.
 *
 * Write number n replaces the voiceprints of two ids by the nth made-up one, in one batch. So the
 * store is sound if both hold the same one: the last that was acknowledged, or the one after. */
#include <signal.h>

#include "places.h"
#include "synthetic.h"

enum { KILL = -1, PAUSE = -2, KILLS = 1000 };

static const char *const ids[] = {"first", "second"};
static saved form;

/* After `calls_left` more calls, the fault strikes, and with `lasting` it goes on striking. */
static struct {
    int calls_left, code;
    bool lasting, struck;
} fault = {.calls_left = -1};

static sqlite3_vfs faulty_vfs, *real_vfs;
/* Databases and journals have different methods. */
static struct wrapped {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real;
} wrapped[4];

static int strike(void) {
    if (fault.calls_left < 0 || fault.calls_left-- > 0) return SQLITE_OK;
    if (fault.code == KILL) raise(SIGKILL);
    if (fault.code == PAUSE) return raise(SIGSTOP);
    fault.calls_left = fault.lasting ? 0 : -1;
    fault.struck = true;
    return fault.code;
}

static const sqlite3_io_methods *real(const sqlite3_file *file) {
    return ((const struct wrapped *)file->pMethods)->real;
}

/* In two halves, so that a fault can tear a page. */
static int faulty_write(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset) {
    int code = strike();
    if (!code && size > 1) code = real(file)->xWrite(file, data, size / 2, offset);
    if (!code) code = strike();
    return code ? code : real(file)->xWrite(file, data, size, offset);
}

static int faulty_read(sqlite3_file *file, void *data, int size, sqlite3_int64 offset) {
    return fault.code != SQLITE_FULL && strike() ? SQLITE_IOERR_READ
                                                 : real(file)->xRead(file, data, size, offset);
}

/* A killed process loses nothing that it has written, so the wait for the disk is left out. */
static int faulty_sync(sqlite3_file *file, int flags) {
    (void)file, (void)flags;
    return strike();
}

static int faulty_delete(sqlite3_vfs *vfs, const char *name, int sync) {
    (void)vfs, (void)sync;
    return fault.code != SQLITE_FULL && strike() ? SQLITE_IOERR_DELETE
                                                 : real_vfs->xDelete(real_vfs, name, 0);
}

static int faulty_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                       int *out_flags) {
    (void)vfs;
    int code = real_vfs->xOpen(real_vfs, name, file, flags, out_flags);
    if (!file->pMethods) return code;
    struct wrapped *own = wrapped;
    while (own->real && own->real != file->pMethods) own++;
    *own = (struct wrapped){*file->pMethods, file->pMethods};
    own->methods.xWrite = faulty_write;
    own->methods.xRead = faulty_read;
    own->methods.xSync = faulty_sync;
    file->pMethods = &own->methods;
    return code;
}

static int install(void **state) {
    (void)state;
    reader = enroll_speaker(NULL, READER);
    form = saved_voiceprint(reader);
    faulty_vfs = *(real_vfs = sqlite3_vfs_find(NULL));
    faulty_vfs.zName = "faulty";
    faulty_vfs.xOpen = faulty_open;
    faulty_vfs.xDelete = faulty_delete;
    return sqlite3_vfs_register(&faulty_vfs, 1);
}

/* Each also adds an id, so that the file grows. */
static spkv_status write_number(spkv_store *store, uint64_t number) {
    char extra[32];
    snprintf(extra, sizeof extra, "extra %u", (unsigned)number);
    spkv_voiceprint *one = synthetic_voiceprint(form.data, form.size, number);
    spkv_status status = spkv_store_put_batch(store, (const char *[]){ids[0], extra, ids[1]},
                                              (const spkv_voiceprint *[]){one, one, one}, 3, NULL,
                                              SPKV_PUT_REPLACE, &test_error);
    spkv_voiceprint_free(one);
    return status;
}

static bool holds(spkv_store *store, const char *id, uint64_t number) {
    spkv_voiceprint *found;
    spkv_bytes *bytes;
    spkv_status status = spkv_store_get(store, id, &found, NULL, &test_error);
    if (status == SPKV_ERROR_NOT_FOUND) return number == 0;
    check_status(status, SPKV_OK, __FILE__, __LINE__);
    OK(spkv_voiceprint_to_bytes, found, &bytes);
    spkv_voiceprint_free(synthetic_voiceprint(form.data, form.size, number));
    bool same = memcmp(spkv_bytes_data(bytes), form.data, form.size) == 0;
    spkv_bytes_free(bytes);
    spkv_voiceprint_free(found);
    return same;
}

/* Returns the number that the store holds. */
static uint64_t assert_sound(spkv_store *store, uint64_t acknowledged) {
    uint64_t number = acknowledged + !holds(store, ids[0], acknowledged);
    assert_true(holds(store, ids[0], number) && holds(store, ids[1], number));
    for (uint64_t earlier = number; earlier > 0 && earlier + 5 > number; earlier--) {
        char extra[32];
        snprintf(extra, sizeof extra, "extra %u", (unsigned)earlier);
        assert_true(holds(store, extra, earlier));
    }
    return number;
}

static void assert_intact(const char *path) {
    sqlite3 *db;
    sqlite3_stmt *check;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(db, "PRAGMA integrity_check", -1, &check, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(check), SQLITE_ROW);
    assert_string_equal((const char *)sqlite3_column_text(check, 0), "ok");
    sqlite3_finalize(check);
    sqlite3_close(db);
}

static void write_until_killed(const char *path, uint64_t number, int calls, int acknowledgements) {
    spkv_store *store;
    fault.code = KILL;
    fault.calls_left = calls;
    if (spkv_store_open(path, SPKV_STORE_CREATE, &store, NULL) != SPKV_OK) _exit(1);
    while (write_number(store, ++number) == SPKV_OK && write(acknowledgements, "+", 1) == 1)
        continue;
    _exit(1);
}

static void assert_killed(pid_t child) {
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

static void kills_lose_nothing(void **state) {
    (void)state;
    const char *path = temporary_path("killed.db");
    uint64_t seed = 1, number = 0, written = 0;
    for (int round = 0; round < KILLS; round++) {
        /* Now and then from nothing, so that making the store is cut short too. */
        if (round % 25 == 0) {
            assert_true(round == 0 || unlink(path) == 0);
            unlink(temporary_path("killed.db-journal"));
            number = 0;
        }
        int ends[2], calls = (int)uniform(&seed, 0, number ? 200 : 1500);
        assert_int_equal(pipe(ends), 0);
        pid_t child = fork();
        if (child == 0) write_until_killed(path, number, calls, ends[1]);
        close(ends[1]);
        for (char mark; read(ends[0], &mark, 1) == 1; written++) number++;
        close(ends[0]);
        assert_killed(child);
        spkv_store *store;
        OK(spkv_store_open, path, SPKV_STORE_EXISTING, &store);
        number = assert_sound(store, number);
        spkv_store_free(store);
        if (round % 25 == 24) assert_intact(path);
    }
    assert_true(written > KILLS / 2);
}

static void errors_are_reported_and_lose_nothing(void **state) {
    (void)state;
    const char *path = temporary_path("failing.db");
    spkv_store *store;
    uint64_t number = 1;
    OK(spkv_store_open, path, SPKV_STORE_CREATE, &store);
    check_status(write_number(store, number), SPKV_OK, __FILE__, __LINE__);
    for (int kind = 0; kind < 4; kind++) {
        int failures = 0;
        for (int calls = 0; calls == 0 || fault.struck; calls++) {
            fault.code = kind % 2 ? SQLITE_FULL : SQLITE_IOERR;
            fault.lasting = kind / 2;
            fault.struck = false;
            fault.calls_left = calls;
            spkv_status status = write_number(store, number + 1);
            fault.calls_left = -1;
            if (status != SPKV_OK) {
                check_status(status, SPKV_ERROR_IO, __FILE__, __LINE__);
                assert_message(kind % 2 ? "full" : "I/O");
                failures++;
            }
            number = assert_sound(store, number + (status == SPKV_OK));
        }
        assert_true(failures > 20);
    }
    spkv_store_free(store);
    assert_intact(path);
}

enum { MANY = 12000 };

/* Returns once the child has struck the fault, with much of the file written but not its header. */
static pid_t start_large_import(const char *path, int code) {
    static saved all;
    if (!all.data) {
        spkv_store *source = store_at(NULL);
        for (int i = 0; i < MANY; i++) {
            char id[16];
            snprintf(id, sizeof id, "%d", i);
            OK(spkv_store_put, source, id, reader, NULL, SPKV_PUT_NEW);
        }
        all = exported(source);
        spkv_store_free(source);
    }
    pid_t child = fork();
    if (child == 0) {
        spkv_store *store;
        fault.code = code;
        fault.calls_left = 200;
        _exit(spkv_store_open(path, SPKV_STORE_CREATE, &store, NULL) ||
              spkv_store_import(store, all.data, all.size, SPKV_PUT_NEW, NULL));
    }
    siginfo_t how;
    assert_int_equal(waitid(P_PID, (id_t)child, &how, WEXITED | WSTOPPED | WNOWAIT), 0);
    unsigned char *file;
    assert_true(read_whole(path, &file) > 100000 && file[0] == 0);
    return child;
}

static void assert_count(const char *path, uint64_t expected) {
    spkv_store *store;
    uint64_t count;
    OK(spkv_store_open, path, SPKV_STORE_EXISTING, &store);
    OK(spkv_store_count, store, &count);
    assert_int_equal(count, expected);
    OK(spkv_store_put, store, "another", reader, NULL, SPKV_PUT_NEW);
    spkv_store_free(store);
}

static void a_killed_first_import_leaves_an_empty_store(void **state) {
    (void)state;
    assert_killed(start_large_import(temporary_path("first.db"), KILL));
    assert_count(temporary_path("first.db"), 0);
}

static pid_t paused;

static int sleep_after_waking(sqlite3_vfs *vfs, int microseconds) {
    (void)vfs;
    kill(paused, SIGCONT);
    return real_vfs->xSleep(real_vfs, microseconds);
}

/* The import goes on only once this process has begun to wait for it. */
static void a_second_process_waits_for_the_first_import(void **state) {
    (void)state;
    paused = start_large_import(temporary_path("awaited.db"), PAUSE);
    faulty_vfs.xSleep = sleep_after_waking;
    assert_count(temporary_path("awaited.db"), MANY);
    faulty_vfs.xSleep = real_vfs->xSleep;
    int status;
    assert_true(waitpid(paused, &status, 0) == paused && status == 0);
}

static void a_kill_at_any_point_of_a_migration_loses_nothing(void **state) {
    (void)state;
    const char *path = temporary_path("migrated.db");
    spkv_voiceprint *old;
    copy_released_store(path);
    spkv_store *store = store_at(path);
    OK(spkv_store_get, store, "reader", &old, NULL);
    saved whole = exported(store);
    spkv_store_free(store);
    int calls = 0;
    for (int status = 1; status != 0; calls++) {
        unlink(temporary_path("migrated.db-journal"));
        copy_released_store(path);
        pid_t child = fork();
        if (child == 0) {
            fault.code = KILL;
            fault.calls_left = calls;
            _exit(spkv_store_open(path, SPKV_STORE_EXISTING, &store, NULL) ||
                  spkv_store_update(store, "reader", old, old, NULL));
        }
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(status == 0 || WTERMSIG(status) == SIGKILL);
        store = store_at(path);
        saved found = exported(store);
        assert_int_equal(found.size, whole.size);
        assert_memory_equal(found.data, whole.data, whole.size);
        OK(spkv_store_update, store, "reader", old, old);
        spkv_store_free(store);
        assert_intact(path);
    }
    assert_true(calls > 50);
    spkv_voiceprint_free(old);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_killed_first_import_leaves_an_empty_store),
        cmocka_unit_test(a_second_process_waits_for_the_first_import),
        cmocka_unit_test(a_kill_at_any_point_of_a_migration_loses_nothing),
        cmocka_unit_test(kills_lose_nothing),
        cmocka_unit_test(errors_are_reported_and_lose_nothing)};
    return cmocka_run_group_tests(tests, install, NULL);
}
