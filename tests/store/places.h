/* Stores for a test: in files, or on the server if the program is run by server.py. */
#ifndef TESTS_PLACES_H
#define TESTS_PLACES_H

#include <sqlite3.h>
#include <unistd.h>
#ifndef _WIN32
#include <spawn.h>
#include <sys/wait.h>
#endif

#include "support.h"

static spkv_voiceprint *reader, *card_player;

static inline int enroll_both(void **state) {
    (void)state;
    reader = enroll_speaker(NULL, READER);
    card_player = enroll_speaker(NULL, CARD_PLAYER);
    return 0;
}

static inline int free_both(void **state) {
    (void)state;
    spkv_voiceprint_free(reader);
    spkv_voiceprint_free(card_player);
    return 0;
}

static inline bool on_server(void) { return getenv("SPKV_TEST_SERVER") != NULL; }

/* Returns its exit status. */
static inline int run_program(const char *const *words) {
#ifdef _WIN32
    return (int)_spawnvp(_P_WAIT, words[0], words);
#else
    pid_t child;
    int status;
    assert_int_equal(posix_spawnp(&child, words[0], NULL, NULL, (char **)words, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
#endif
}

static inline void run_on_server(const char *address, const char *sql) {
    const char *words[] = {"psql", "-Xqc", sql, address, NULL};
    assert_int_equal(run_program(words), 0);
}

static inline void run_sql(const char *place, const char *sql) {
    if (strncmp(place, "postgresql://", 13) == 0) {
        run_on_server(place, sql);
        return;
    }
    sqlite3 *db;
    assert_int_equal(sqlite3_open(place, &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

/* Where no store is yet. */
static inline const char *new_place(void) {
    static int count;
    char name[32], sql[64], *address = scratch(512, 1);
    snprintf(name, sizeof name, "store%d", count++);
    if (!on_server()) return temporary_path(name);
    snprintf(address, 512,
             "postgresql://tester@/postgres?host=%s&port=5432&options=-csearch_path%%3D%s",
             getenv("SPKV_TEST_SERVER"), name);
    snprintf(sql, sizeof sql, "CREATE SCHEMA %s", name);
    run_on_server(address, sql);
    return address;
}

static inline spkv_store *store_at(const char *place) {
    spkv_store *store;
    OK(spkv_store_open, place, SPKV_STORE_CREATE, &store);
    return store;
}

static inline int32_t append_id(void *text, const char *id) {
    snprintf((char *)text + strlen(text), 1100, "%s|", id);
    return 0;
}

static inline void assert_ids(spkv_store *store, const char *expected) {
    char *text = scratch(8192, 1);
    OK(spkv_store_list, store, append_id, text);
    assert_string_equal(text, expected);
}

static inline void assert_holds(spkv_store *store, const char *id,
                                const spkv_voiceprint *expected) {
    spkv_voiceprint *found;
    OK(spkv_store_get, store, id, &found, NULL);
    assert_same_voiceprint(found, expected);
    spkv_voiceprint_free(found);
}

static inline saved exported(spkv_store *store) {
    spkv_bytes *bytes;
    OK(spkv_store_export, store, NULL, 0, &bytes);
    return keep_bytes(bytes);
}

static inline void write_whole(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_true(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

/* A copy of a store that release 1.0 saved. The working folder is tests/. */
static inline void copy_released_store(const char *path) {
    unsigned char *data;
    size_t size = read_whole("released/1.0/small/voices.db", &data);
    write_whole(path, data, size);
}

#endif
