/* Failing each allocation in turn, and what handles hold and leave behind. The linker sends the
 * library's calloc and free here. */
#include "retried.h"
#include "training.h"

enum { MOST_BLOCKS = 4096 };

static struct {
    void *start;
    size_t size;
} blocks[MOST_BLOCKS];
static long calls;
static size_t held;
static bool unwiped;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void __real_free(void *memory), __wrap_free(void *memory);

void *__wrap_calloc(size_t count, size_t size) {
    calls++;
    if (allocation_fails()) return NULL;
    size_t i = 0;
    while (blocks[i].start) i++;
    held += blocks[i].size = count * size;
    return blocks[i].start = __real_calloc(count, size);
}

void __wrap_free(void *memory) {
    for (size_t i = 0; memory && i < MOST_BLOCKS; i++) {
        if (blocks[i].start != memory) continue;
        /* The first bytes hold the allocator's own note. */
        static const char zeros[256];
        for (size_t at = 80; at + sizeof zeros <= blocks[i].size; at += sizeof zeros)
            unwiped |= memcmp((char *)memory + at, zeros, sizeof zeros) != 0;
        held -= blocks[i].size;
        blocks[i].start = NULL;
        break;
    }
    __real_free(memory);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void store_round_trip(const spkv_setup *setup, const spkv_voiceprint *voiceprint,
                             spkv_gallery *gallery) {
    spkv_store *store;
    if (spkv_store_open(NULL, SPKV_STORE_CREATE, &store, NULL) == SPKV_ERROR_UNSUPPORTED) return;
    spkv_store_free(store);
    spkv_calibration *calibration;
    spkv_bytes *bytes;
    spkv_voiceprint *found;
    spkv_model *model;
    RETRIED(spkv_store_open, NULL, SPKV_STORE_CREATE, &store)
    RETRIED(spkv_store_put, store, "a", voiceprint, NULL, SPKV_PUT_NEW)
    RETRIED(spkv_store_update, store, "a", voiceprint, voiceprint)
    RETRIED(spkv_calibration_from_setup, setup, &calibration)
    RETRIED(spkv_store_put_calibration, store, calibration)
    RETRIED(spkv_store_export, store, NULL, 0, &bytes)
    RETRIED(spkv_store_remove, store, "a")
    RETRIED(spkv_store_import, store, spkv_bytes_data(bytes), spkv_bytes_size(bytes), SPKV_PUT_NEW)
    RETRIED(spkv_store_get, store, "a", &found, &model)
    RETRIED(spkv_gallery_add_store, gallery, store)
    assert_int_equal(spkv_gallery_count(gallery), 2);
    assert_same_voiceprint(found, voiceprint);
    spkv_model_free(model);
    spkv_voiceprint_free(found);
    spkv_bytes_free(bytes);
    spkv_calibration_free(calibration);
    spkv_store_free(store);
}

static void verifying_survives_each_failed_allocation(void **state) {
    (void)state;
    const spkv_strategy *strategy;
    EACH_STRATEGY (strategy) {
        const spkv_setup *setup = setup_of(strategy, "");
        spkv_voiceprint *usual = enroll_speaker(setup, READER), *voiceprint, *adapted;
        size_t before = held;
        spkv_audio_format format = format_of(silence(0));
        spkv_enrollment *enrollment;
        spkv_session *session;
        spkv_gallery *gallery;
        RETRIED(spkv_enrollment_create, setup, &format, &enrollment)
        for (int clip = 0; clip < 3; clip++) {
            RETRIED(spkv_enrollment_feed, enrollment, speech(READER, clip).samples,
                    speech(READER, clip).count)
            if (clip < 2) RETRIED(spkv_enrollment_end_take, enrollment)
        }
        RETRIED(spkv_enrollment_finish, enrollment, &voiceprint)
        assert_same_voiceprint(voiceprint, usual);
        RETRIED(spkv_gallery_create, setup, &gallery)
        RETRIED(spkv_gallery_add, gallery, "reader", voiceprint)
        RETRIED(spkv_session_create, setup, &format, &session)
        long calls_before = calls;
        spkv_result result = {.size = sizeof result};
        for (int again = 0; again < 5; again++)
            OK(spkv_session_feed, session, speech(READER, 1).samples, speech(READER, 1).count);
        OK(spkv_session_finish, session);
        OK(spkv_session_verify, session, voiceprint, &result);
        OK(spkv_session_identify, session, gallery, &result, 1, &(uint64_t){0});
        assert_int_equal(calls, calls_before);
        RETRIED(spkv_session_adapt, session, voiceprint, &adapted)
        store_round_trip(setup, voiceprint, gallery);
        spkv_voiceprint_free(adapted);
        spkv_voiceprint_free(voiceprint);
        spkv_session_free(session);
        spkv_gallery_free(gallery);
        spkv_enrollment_free(enrollment);
        assert_int_equal(held, before);
        spkv_voiceprint_free(usual);
    }
    assert_true(failures > 500);
    assert_false(unwiped);
}

static void training_survives_each_failed_allocation(void **state) {
    (void)state;
    const spkv_options *options = options_of("mixtures=4 passes=1");
    size_t before = held;
    spkv_audio_format format = format_of(silence(0));
    spkv_trainer *trainer;
    spkv_model *model, *loaded;
    spkv_bytes *bytes;
    spkv_extractor *extractor;
    RETRIED(spkv_trainer_create, spkv_strategy_find("bias-compensation"), options, &trainer)
    for (int i = 0; i < 2; i++)
        RETRIED(spkv_trainer_add, trainer, i ? "a" : "b", &format, speech(i, 3).samples,
                speech(i, 3).count)
    RETRIED(spkv_trainer_finish, trainer, NULL, NULL, &model)
    RETRIED(spkv_model_to_bytes, model, &bytes)
    OK(spkv_bytes_save, bytes, temporary_path("model"));
    RETRIED(spkv_model_from_file, temporary_path("model"), &loaded)
    RETRIED(spkv_extractor_create, loaded, NULL, &format, &extractor)

    spkv_calibrator *calibrator;
    spkv_calibration *calibration;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    spkv_session *session = hear(NULL, speech(READER, 4));
    RETRIED(spkv_calibrator_create, NULL, &calibrator)
    for (int i = 0; i < 50; i++) RETRIED(spkv_calibrator_add_cohort, calibrator, reader)
    const char *names = "abcdefghijklmnopqrstuvwxyz0123456789";
    for (int i = 0; i < 36; i++)
        RETRIED(spkv_calibrator_add_voiceprint, calibrator, "", names + i, reader)
    for (int i = 0; i < 30; i++)
        RETRIED(spkv_calibrator_add_session, calibrator, "", names + i, session)
    RETRIED(spkv_calibrator_finish, calibrator, &calibration)
    spkv_calibration_free(calibration);
    spkv_calibrator_free(calibrator);
    spkv_session_free(session);
    spkv_voiceprint_free(reader);
    spkv_extractor_free(extractor);
    spkv_bytes_free(bytes);
    spkv_model_free(loaded);
    spkv_model_free(model);
    spkv_trainer_free(trainer);
    assert_int_equal(held, before);
}

static void a_session_holds_at_most_a_megabyte(void **state) {
    (void)state;
    static const uint32_t rates[] = {8000, 16000, 48000};
    const spkv_strategy *strategy;
    EACH_STRATEGY (strategy)
        for (size_t i = 0; i < COUNT_OF(rates); i++) {
            spkv_model *shared;
            OK(spkv_model_builtin, strategy->model, &shared);
            const spkv_setup *setup = &(spkv_setup){sizeof *setup, strategy, shared};
            size_t before = held;
            spkv_session *session;
            OK(spkv_session_create, setup, (&(spkv_audio_format){16, rates[i], 2, SPKV_S16}),
               &session);
            assert_in_range(held - before, 100000, 1000000);
            spkv_model_free(shared);
            spkv_session_free(session);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(verifying_survives_each_failed_allocation),
                                       cmocka_unit_test(training_survives_each_failed_allocation),
                                       cmocka_unit_test(a_session_holds_at_most_a_megabyte)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
