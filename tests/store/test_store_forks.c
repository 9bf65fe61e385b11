/* Forking while another thread writes, as a pre-forking server may. On either back end. */
#include <pthread.h>
#include <stdatomic.h>

#include "places.h"

enum { FORKS = 20, HANG_SECONDS = 50 };

static spkv_store *inherited;
static atomic_bool stopping;
static atomic_int written;

static void *keep_writing(void *failed) {
    while (!stopping && !*(bool *)failed) {
        char id[32];
        snprintf(id, sizeof id, "parent %d", written);
        *(bool *)failed =
            spkv_store_put(inherited, id, reader, NULL, SPKV_PUT_NEW, NULL) != SPKV_OK;
        written++;
        /* SQLite's waiters poll, and so need a gap. */
        usleep(2000);
    }
    return NULL;
}

/* Its exit status is the step that failed. */
static int be_a_child(const char *place, int number) {
    char id[32];
    spkv_store *own;
    snprintf(id, sizeof id, "child %d", number);
    alarm(HANG_SECONDS);
    if (spkv_store_put(inherited, id, reader, NULL, SPKV_PUT_NEW, &test_error) !=
            SPKV_ERROR_STATE ||
        !strstr(test_error.message, "fork"))
        return 1;
    if (number % 2) spkv_store_free(inherited);
    if (spkv_store_open(place, SPKV_STORE_EXISTING, &own, NULL) != SPKV_OK) return 2;
    if (spkv_store_put(own, id, reader, NULL, SPKV_PUT_NEW, NULL) != SPKV_OK) return 3;
    spkv_store_free(own);
    return 0;
}

static void fork_beside_a_writer(const char *place) {
    pthread_t writer;
    bool failed = false;
    int statuses = 0;
    uint64_t count;
    inherited = store_at(place);
    stopping = false;
    written = 0;
    assert_int_equal(pthread_create(&writer, NULL, keep_writing, &failed), 0);
    for (int i = 0; i < FORKS && !statuses; i++) {
        usleep(3000 + 700 * (unsigned)i);
        pid_t child = fork();
        if (child == 0) _exit(be_a_child(place, i));
        waitpid(child, &statuses, 0);
    }
    stopping = true;
    pthread_join(writer, NULL);
    assert_int_equal(statuses, 0);
    assert_true(!failed && written > 0);
    OK(spkv_store_count, inherited, &count);
    assert_int_equal(count, FORKS + written);
    spkv_store_free(inherited);
}

static void a_child_is_told_and_can_open_its_own(void **state) {
    (void)state;
    fork_beside_a_writer(new_place());
}

static void so_it_can_with_a_write_ahead_log(void **state) {
    (void)state;
    const char *path = temporary_path("logged.db");
    spkv_store *store = store_at(path);
    OK(spkv_store_put, store, "a", reader, NULL, SPKV_PUT_NEW);
    OK(spkv_store_remove, store, "a");
    spkv_store_free(store);
    run_sql(path, "PRAGMA journal_mode = WAL");
    fork_beside_a_writer(path);
}

static void a_store_in_memory_is_copied(void **state) {
    (void)state;
    spkv_store *store = store_at(NULL);
    int status;
    OK(spkv_store_put, store, "a", reader, NULL, SPKV_PUT_NEW);
    pid_t child = fork();
    if (child == 0) _exit(spkv_store_remove(store, "a", NULL));
    assert_true(waitpid(child, &status, 0) == child && status == 0);
    assert_ids(store, "a|");
    spkv_store_free(store);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_child_is_told_and_can_open_its_own),
                                       cmocka_unit_test(so_it_can_with_a_write_ahead_log),
                                       cmocka_unit_test(a_store_in_memory_is_copied)};
    if (on_server()) cmocka_set_test_filter("a_child_*");
    return cmocka_run_group_tests(tests, enroll_both, free_both);
}
