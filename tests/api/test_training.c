/* The trainer and the calibrator. */
#include "training.h"

static void the_model_depends_on_the_seed_alone(void **state) {
    (void)state;
    static const char *const strategies[] = {"full-band", "reliable-selection",
                                             "bias-compensation"};
    static const char *const settings[] = {
        "mixtures=13 max-frames=2000", "mixtures=13 max-frames=2000 threads=2",
        "mixtures=13 max-frames=2000 threads=7", "mixtures=13 max-frames=2000 seed=2"};
    for (size_t s = 0; s < COUNT_OF(strategies); s++) {
        saved models[COUNT_OF(settings)];
        for (size_t i = 0; i < COUNT_OF(settings); i++) {
            spkv_model *model = small_model(strategies[s], settings[i]);
            models[i] = saved_model(model);
            spkv_model_free(model);
        }
        assert_memory_equal(models[0].data, models[1].data, models[0].size);
        assert_memory_equal(models[0].data, models[2].data, models[0].size);
        assert_memory_not_equal(models[0].data, models[3].data, models[0].size);
    }
}

static int32_t cancel_halfway(void *last, double done) {
    assert_true(done > *(double *)last && done <= 1);
    *(double *)last = done;
    return done > 0.5;
}

static void training_reports_cancels_and_explains(void **state) {
    (void)state;
    spkv_trainer *trainer = filled_trainer("full-band", "mixtures=8");
    spkv_model *model;
    double done = 0;
    EXPECT(SPKV_ERROR_CANCELLED, spkv_trainer_finish, trainer, cancel_halfway, &done, &model);
    assert_close(done, 0.55, 0.05);
    OK(spkv_trainer_finish, trainer, NULL, NULL, &model);
    spkv_model_free(model);
    spkv_trainer_free(trainer);
    trainer = filled_trainer("full-band", "mixtures=2048");
    EXPECT(SPKV_ERROR_TOO_LITTLE, spkv_trainer_finish, trainer, NULL, NULL, &model);
    spkv_trainer_free(trainer);
    EXPECT(SPKV_ERROR_OPTION, spkv_trainer_create, spkv_strategy_find("full-band"),
           options_of("mixtures=2049"), &trainer);
    EXPECT(SPKV_ERROR_UNSUPPORTED, spkv_trainer_create, spkv_strategy_find("embedding"), NULL,
           &trainer);
}

static sound piece(int speaker, int clip, size_t index) {
    sound whole = speech(speaker, clip);
    size_t count = 12000, step = (whole.count - count) / 20;
    return (sound){whole.samples + index * step, count, whole.rate};
}

static void a_new_calibration_serves_existing_voiceprints(void **state) {
    (void)state;
    spkv_model *model = small_model("full-band", "mixtures=8"), *calibrated, *stored;
    spkv_setup setup = {.size = sizeof setup, .model = model};
    spkv_voiceprint *voiceprints[2] = {enroll_speaker(&setup, READER),
                                       enroll_speaker(&setup, CARD_PLAYER)},
                    *found;
    assert_int_equal(verify_sound(&setup, voiceprints[0], speech(READER, 3)).reason,
                     SPKV_REASON_UNCALIBRATED);
    spkv_calibrator *calibrator;
    spkv_calibration *calibration;
    const char *names[] = {"reader", "card player"};
    OK(spkv_calibrator_create, &setup, &calibrator);
    EXPECT(SPKV_ERROR_UNSUPPORTED, spkv_calibrator_add_cohort, calibrator, voiceprints[0]);
    for (int i = 0; i < 40; i++)
        OK(spkv_calibrator_add_voiceprint, calibrator, "", names[i % 2], voiceprints[i % 2]);
    EXPECT(SPKV_ERROR_TOO_LITTLE, spkv_calibrator_finish, calibrator, &calibration);
    for (size_t i = 0; i < 80; i++) {
        spkv_session *session = hear(&setup, piece((int)i % 2, 3 + (int)i / 2 % 2, i / 4));
        OK(spkv_calibrator_add_session, calibrator, "", names[i % 2], session);
        spkv_session_free(session);
    }
    EXPECT(SPKV_ERROR_STATE, spkv_calibrator_add_voiceprint, calibrator, "", "late",
           voiceprints[0]);
    OK(spkv_calibrator_finish, calibrator, &calibration);
    OK(spkv_model_with_calibration, model, calibration, &calibrated);
    setup.model = calibrated;
    assert_int_equal(verify_sound(&setup, voiceprints[0], speech(READER, 4)).decision, SPKV_ACCEPT);
    assert_int_equal(verify_sound(&setup, voiceprints[0], piece(CARD_PLAYER, 3, 5)).decision,
                     SPKV_REJECT);

    spkv_store *store;
    if (spkv_store_open(NULL, SPKV_STORE_CREATE, &store, NULL) != SPKV_ERROR_UNSUPPORTED) {
        OK(spkv_store_put, store, "reader", voiceprints[0], model, SPKV_PUT_NEW);
        for (int i = 0; i < 40; i++) OK(spkv_store_put_calibration, store, calibration);
        OK(spkv_store_get, store, "reader", &found, &stored);
        assert_memory_equal(saved_model(stored).data, saved_model(calibrated).data,
                            saved_model(calibrated).size);
        spkv_voiceprint_free(found);
        spkv_model_free(stored);
        spkv_store_free(store);
    }
    spkv_session *session;
    spkv_audio_format format = format_of(silence(0));
    EXPECT(SPKV_ERROR_MISMATCH, spkv_session_create,
           (&(spkv_setup){.size = sizeof setup, .calibration = calibration}), &format, &session);
    for (int i = 0; i < 2; i++) spkv_voiceprint_free(voiceprints[i]);
    spkv_calibration_free(calibration);
    spkv_calibrator_free(calibrator);
    spkv_model_free(calibrated);
    spkv_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_model_depends_on_the_seed_alone),
        cmocka_unit_test(training_reports_cancels_and_explains),
        cmocka_unit_test(a_new_calibration_serves_existing_voiceprints)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
