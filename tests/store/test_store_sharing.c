/* Four processes of four threads enrol, verify, top up and remove in one store at once. */
#include <pthread.h>

#include "places.h"

enum { PROCESSES = 4, THREADS = 4, ROUNDS = 4 };

/* cmocka's assertions are for one thread, so a failure here ends the process. */
#define MUST(call) must((call) == SPKV_OK, #call)

static void must(bool condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "%s failed: %s\n", what, test_error.message);
    _exit(1);
}

typedef struct {
    const char *path;
    spkv_store *shared_store;
    int number;
} worker;

static spkv_voiceprint *enroll_from(spkv_session *session, const spkv_voiceprint *old) {
    spkv_enrollment *enrollment;
    spkv_voiceprint *voiceprint;
    MUST(spkv_enrollment_create(NULL, NULL, &enrollment, &test_error));
    if (old) MUST(spkv_enrollment_resume(enrollment, old, &test_error));
    for (int take = 0; take < (old ? 1 : 3); take++)
        MUST(spkv_enrollment_add_session(enrollment, session, &test_error));
    MUST(spkv_enrollment_finish(enrollment, &voiceprint, &test_error));
    spkv_enrollment_free(enrollment);
    return voiceprint;
}

/* Each adds one take to the same id, so a lost write shows in its count. */
static void top_up_common(spkv_store *store, spkv_session *session) {
    spkv_status status = SPKV_ERROR_CONFLICT;
    while (status == SPKV_ERROR_CONFLICT) {
        spkv_voiceprint *old;
        MUST(spkv_store_get(store, "common", &old, NULL, &test_error));
        spkv_voiceprint *grown = enroll_from(session, old);
        status = spkv_store_update(store, "common", old, grown, &test_error);
        spkv_voiceprint_free(grown);
        spkv_voiceprint_free(old);
    }
    MUST(status);
}

static void *work(void *argument) {
    const worker *self = argument;
    spkv_store *store = self->shared_store;
    if (self->number % 2)
        MUST(spkv_store_open(self->path, SPKV_STORE_EXISTING, &store, &test_error));
    sound clip = speech(READER, 1);
    spkv_audio_format format = format_of(clip);
    for (int round = 0; round < ROUNDS; round++) {
        char id[32];
        snprintf(id, sizeof id, "%d/%d", self->number, round);
        spkv_voiceprint *voiceprint;
        spkv_setup setup = {.size = sizeof setup};
        spkv_model *model;
        spkv_session *session;
        MUST(spkv_store_get(store, "common", &voiceprint, &model, &test_error));
        spkv_voiceprint_free(voiceprint);
        setup.model = model;
        MUST(spkv_session_create(&setup, &format, &session, &test_error));
        spkv_model_free(model);
        MUST(spkv_session_feed(session, clip.samples, clip.count, &test_error));
        MUST(spkv_session_finish(session, &test_error));
        voiceprint = enroll_from(session, NULL);
        MUST(spkv_store_put(store, id, voiceprint, NULL, SPKV_PUT_NEW, &test_error));
        spkv_voiceprint_free(voiceprint);
        spkv_result result = {.size = sizeof result};
        MUST(spkv_store_get(store, id, &voiceprint, NULL, &test_error));
        MUST(spkv_session_verify(session, voiceprint, &result, &test_error));
        must(result.decision == SPKV_ACCEPT, "accepting");
        if (round % 2) MUST(spkv_store_remove(store, id, &test_error));
        top_up_common(store, session);
        spkv_voiceprint_free(voiceprint);
        spkv_session_free(session);
    }
    if (self->number % 2) spkv_store_free(store);
    return NULL;
}

static void run_process(const char *path, int process) {
    pthread_t threads[THREADS];
    worker workers[THREADS];
    spkv_store *store;
    MUST(spkv_store_open(path, SPKV_STORE_EXISTING, &store, &test_error));
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){path, store, process * THREADS + i};
        must(pthread_create(&threads[i], NULL, work, &workers[i]) == 0, "starting a thread");
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    spkv_store_free(store);
    _exit(0);
}

static int32_t count_id(void *count, const char *id) {
    assert_true(strcmp(id, "common") == 0 || (id[strlen(id) - 1] - '0') % 2 == 0);
    ++*(int *)count;
    return 0;
}

static void no_error_and_no_lost_write(void **state) {
    (void)state;
    const char *path = new_place();
    spkv_store *store;
    spkv_voiceprint *common = enroll_speaker(NULL, READER);
    OK(spkv_store_open, path, SPKV_STORE_CREATE, &store);
    OK(spkv_store_put, store, "common", common, NULL, SPKV_PUT_NEW);
    spkv_store_free(store);
    spkv_voiceprint_free(common);
    for (int process = 0; process < PROCESSES; process++)
        if (fork() == 0) run_process(path, process);
    for (int process = 0, status; process < PROCESSES; process++)
        assert_true(wait(&status) > 0 && status == 0);
    int count = 0;
    spkv_voiceprint_info info = {.size = sizeof info};
    OK(spkv_store_open, path, SPKV_STORE_EXISTING, &store);
    OK(spkv_store_list, store, count_id, &count);
    OK(spkv_store_get, store, "common", &common, NULL);
    OK(spkv_voiceprint_describe, common, &info);
    assert_int_equal(count, 1 + PROCESSES * THREADS * ROUNDS / 2);
    assert_int_equal(info.takes, 3 + PROCESSES * THREADS * ROUNDS);
    spkv_voiceprint_free(common);
    spkv_store_free(store);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_error_and_no_lost_write)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
