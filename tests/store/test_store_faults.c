/* Kills, a full disk and I/O errors at every point of writing, through a wrapped SQLite file
 * system.
 *
 * Write number n replaces the voiceprints of two ids by the nth made-up one, in one batch. So the
 * store is sound if both hold the same one: the last that was acknowledged, or the one after. */
#include <signal.h>
#include <sqlite3.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"
#include "synthetic.h"

enum { KILL = -1, KILLS = 1000 };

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
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    form = saved_voiceprint(reader);
    spkv_voiceprint_free(reader);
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
        int ends[2], status, calls = (int)uniform(&seed, 0, number ? 200 : 1500);
        assert_int_equal(pipe(ends), 0);
        pid_t child = fork();
        if (child == 0) write_until_killed(path, number, calls, ends[1]);
        close(ends[1]);
        for (char mark; read(ends[0], &mark, 1) == 1; written++) number++;
        close(ends[0]);
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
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

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(kills_lose_nothing),
                                       cmocka_unit_test(errors_are_reported_and_lose_nothing)};
    return cmocka_run_group_tests(tests, install, NULL);
}
