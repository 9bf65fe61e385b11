/* NULL arguments, calls out of order, limits, locales and strategies that are not whole. */
#include <locale.h>

#include "support.h"

#define REFUSED(...) EXPECT(SPKV_ERROR_ARGUMENT, __VA_ARGS__)

static void null_is_an_error_everywhere(void **state) {
    (void)state;
    REFUSED(spkv_bytes_create, NULL, 1, NULL);
    REFUSED(spkv_bytes_save, NULL, NULL);
    REFUSED(spkv_options_create, NULL);
    REFUSED(spkv_options_set_number, NULL, NULL, 0);
    REFUSED(spkv_options_set_text, NULL, NULL, NULL);
    REFUSED(spkv_extractor_create, NULL, NULL, NULL, &(spkv_extractor *){0});
    REFUSED(spkv_extractor_feed, NULL, NULL, 1, NULL, NULL, 0, NULL);
    REFUSED(spkv_extractor_finish, NULL, NULL, NULL, 0, NULL);
    spkv_model *model = (spkv_model *)&model;
    REFUSED(spkv_model_builtin, NULL, &model);
    assert_null(model);
    REFUSED(spkv_model_from_file, NULL, &model);
    REFUSED(spkv_model_from_bytes, NULL, 9, &model);
    REFUSED(spkv_model_with_calibration, NULL, NULL, &model);
    REFUSED(spkv_model_describe, NULL, NULL);
    spkv_bytes *bytes;
    spkv_voiceprint *voiceprint;
    spkv_calibration *calibration;
    REFUSED(spkv_model_to_bytes, NULL, &bytes);
    REFUSED(spkv_voiceprint_from_bytes, NULL, 9, &voiceprint);
    REFUSED(spkv_voiceprint_to_bytes, NULL, &bytes);
    REFUSED(spkv_voiceprint_describe, NULL, NULL);
    REFUSED(spkv_calibration_from_setup, NULL, NULL);
    REFUSED(spkv_calibration_from_bytes, NULL, 9, &calibration);
    REFUSED(spkv_calibration_to_bytes, NULL, &bytes);
    REFUSED(spkv_calibration_describe, NULL, NULL);
    spkv_result result = {.size = sizeof result};
    REFUSED(spkv_session_create, NULL, NULL, &(spkv_session *){0});
    REFUSED(spkv_session_feed, NULL, NULL, 1);
    REFUSED(spkv_session_finish, NULL);
    REFUSED(spkv_session_reset, NULL);
    REFUSED(spkv_session_verify, NULL, NULL, &result);
    REFUSED(spkv_session_verify_each, NULL, NULL, &result, 1);
    REFUSED(spkv_session_identify, NULL, NULL, &result, 1, &(uint64_t){0});
    REFUSED(spkv_session_embedding, NULL, NULL, 0, NULL);
    REFUSED(spkv_session_adapt, NULL, NULL, &voiceprint);
    REFUSED(spkv_enrollment_create, NULL, NULL, NULL);
    REFUSED(spkv_enrollment_resume, NULL, NULL);
    REFUSED(spkv_enrollment_feed, NULL, NULL, 1);
    REFUSED(spkv_enrollment_end_take, NULL);
    REFUSED(spkv_enrollment_add_session, NULL, NULL);
    REFUSED(spkv_enrollment_report, NULL, NULL);
    REFUSED(spkv_enrollment_finish, NULL, &voiceprint);
    REFUSED(spkv_gallery_create, NULL, NULL);
    REFUSED(spkv_gallery_add, NULL, NULL, NULL);
    REFUSED(spkv_trainer_create, NULL, NULL, &(spkv_trainer *){0});
    REFUSED(spkv_trainer_add, NULL, NULL, NULL, NULL, 1);
    REFUSED(spkv_trainer_finish, NULL, NULL, NULL, &model);
    REFUSED(spkv_calibrator_create, NULL, NULL);
    REFUSED(spkv_calibrator_add_cohort, NULL, NULL);
    REFUSED(spkv_calibrator_add_voiceprint, NULL, NULL, NULL, NULL);
    REFUSED(spkv_calibrator_add_session, NULL, NULL, NULL, NULL);
    REFUSED(spkv_calibrator_finish, NULL, &calibration);
    assert_int_equal(spkv_session_finish(NULL, NULL), SPKV_ERROR_ARGUMENT);
    assert_int_equal(spkv_gmm_accumulate(NULL, NULL, 0, NULL), SPKV_ERROR_ARGUMENT);
    assert_int_equal(spkv_gmm_likelihoods(NULL, NULL, 0, NULL, 0, 0, NULL), SPKV_ERROR_ARGUMENT);
    assert_true(!spkv_strategy_find(NULL) && !spkv_strategy_at(UINT32_MAX) &&
                !spkv_gallery_id(NULL, 0) && !spkv_bytes_data(NULL));
    assert_string_equal(spkv_status_name(-1), "unknown");
    assert_string_equal(spkv_status_name(SPKV_ERROR_RATE_TOO_STRICT), "rate-too-strict");
    assert_string_equal(spkv_reason_name(SPKV_REASON_GALLERY_TOO_LARGE), "gallery-too-large");
}

static void null_is_an_error_in_the_store(void **state) {
    (void)state;
    spkv_store *store;
    spkv_status expected = spkv_store_open(NULL, SPKV_STORE_CREATE, &store, NULL) == SPKV_OK
                               ? SPKV_ERROR_ARGUMENT
                               : SPKV_ERROR_UNSUPPORTED;
    EXPECT(expected, spkv_store_put, store, "a", NULL, NULL, SPKV_PUT_NEW);
    EXPECT(expected, spkv_store_put_batch, store, NULL, NULL, 1, NULL, SPKV_PUT_NEW);
    EXPECT(expected, spkv_store_update, store, NULL, NULL, NULL);
    EXPECT(expected, spkv_store_get, store, NULL, &(spkv_voiceprint *){0}, NULL);
    EXPECT(expected, spkv_store_remove, store, NULL);
    EXPECT(expected, spkv_store_remove_batch, store, NULL, 1);
    EXPECT(expected, spkv_store_list, store, NULL, NULL);
    EXPECT(expected, spkv_store_put_calibration, store, NULL);
    EXPECT(expected, spkv_store_export, NULL, NULL, 0, &(spkv_bytes *){0});
    EXPECT(expected, spkv_store_import, store, NULL, 9, SPKV_PUT_NEW);
    EXPECT(expected, spkv_gallery_add_store, NULL, store);
    spkv_store_free(store);
}

static void calls_out_of_order_leave_handles_usable(void **state) {
    (void)state;
    sound clip = speech(READER, 0);
    spkv_voiceprint *reader = enroll_speaker(NULL, READER), *other;
    spkv_session *session = hear(NULL, clip);
    spkv_enrollment *enrollment;
    OK(spkv_enrollment_create, NULL, NULL, &enrollment);
    EXPECT(SPKV_ERROR_STATE, spkv_session_feed, session, clip.samples, clip.count);
    EXPECT(SPKV_ERROR_STATE, spkv_enrollment_feed, enrollment, clip.samples, clip.count);
    EXPECT(SPKV_ERROR_STATE, spkv_enrollment_end_take, enrollment);
    OK(spkv_session_reset, session);
    REFUSED(spkv_session_feed, session, NULL, 1);
    REFUSED(spkv_session_feed, session, clip.samples, UINT64_MAX);
    OK(spkv_session_feed, session, clip.samples, clip.count);
    EXPECT(SPKV_ERROR_STATE, spkv_session_adapt, session, reader, &other);
    EXPECT(SPKV_ERROR_STATE, spkv_enrollment_add_session, enrollment, session);
    REFUSED(spkv_session_verify, session, reader, &(spkv_result){.size = 8});
    OK(spkv_session_finish, session);
    OK(spkv_enrollment_add_session, enrollment, session);
    spkv_enrollment_free(enrollment);
    spkv_session_free(session);
    spkv_voiceprint_free(reader);
}

static void formats_have_limits(void **state) {
    (void)state;
    static const uint32_t past[][2] = {{7999, 1},  {192001, 1}, {0, 1},
                                       {16000, 0}, {16000, 33}, {UINT32_MAX, UINT32_MAX}};
    spkv_session *session;
    for (size_t i = 0; i < COUNT_OF(past); i++)
        EXPECT(SPKV_ERROR_LIMIT, spkv_session_create, NULL,
               (&(spkv_audio_format){16, past[i][0], past[i][1], SPKV_S16}), &session);
    REFUSED(spkv_session_create, NULL, (&(spkv_audio_format){16, 8000, 1, 0}), &session);
    OK(spkv_session_create, NULL, (&(spkv_audio_format){16, 192000, 32, SPKV_S16}), &session);
    OK(spkv_session_feed, session, scratch(100000, 64), 100000);
    spkv_session_free(session);
}

static void a_decimal_comma_changes_nothing(void **state) {
    (void)state;
    const spkv_strategy *strategy = spkv_strategy_find("full-band");
    spkv_voiceprint *reader = enroll_speaker(setup_of(strategy, ""), READER);
    double usual =
        verify_sound(setup_of(strategy, "relevance=2.5"), reader, speech(READER, 4)).score;
    bool found = setlocale(LC_ALL, "de_DE.UTF-8") != NULL;
    double german =
        verify_sound(setup_of(strategy, "relevance=0.25e1"), reader, speech(READER, 4)).score;
    setlocale(LC_ALL, "C");
    assert_true(
        fabs(verify_sound(setup_of(strategy, "relevance=2"), reader, speech(READER, 4)).score -
             usual) > 1e-3);
    spkv_voiceprint_free(reader);
    assert_close(german, usual, 0);
    if (!found) skip();
}

static spkv_status score_nan(const spkv_context *context, const void *state, const void *payload,
                             double *score) {
    (void)context, (void)state, (void)payload;
    *score = NAN;
    return SPKV_OK;
}

static void a_faulty_strategy_cannot_accept(void **state) {
    (void)state;
    spkv_strategy own = *spkv_strategy_find("full-band");
    spkv_voiceprint *reader = enroll_speaker(setup_of(&own, ""), READER);
    own.score = score_nan;
    spkv_session *session = hear(setup_of(&own, ""), speech(READER, 4));
    EXPECT(SPKV_ERROR_DAMAGED, spkv_session_verify, session, reader,
           &(spkv_result){.size = sizeof(spkv_result)});
    spkv_session_free(session);
    own.version++;
    session = hear(setup_of(&own, ""), speech(READER, 4));
    EXPECT(SPKV_ERROR_MISMATCH, spkv_session_verify, session, reader,
           &(spkv_result){.size = sizeof(spkv_result)});
    spkv_session_free(session);
    own.feed = NULL;
    REFUSED(spkv_gallery_create, setup_of(&own, ""), &(spkv_gallery *){0});
    spkv_voiceprint_free(reader);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(null_is_an_error_everywhere),
                                       cmocka_unit_test(null_is_an_error_in_the_store),
                                       cmocka_unit_test(calls_out_of_order_leave_handles_usable),
                                       cmocka_unit_test(formats_have_limits),
                                       cmocka_unit_test(a_decimal_comma_changes_nothing),
                                       cmocka_unit_test(a_faulty_strategy_cannot_accept)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
