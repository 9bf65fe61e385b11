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

enum { VOICES = 16, PIECES = 4 };

/* Made-up people: each of the two speakers, played at eight speeds. */
static sound piece(uint64_t clip) {
    uint32_t voice = (uint32_t)clip / PIECES;
    sound whole = voice % 2 ? speech(CARD_PLAYER, 3) : speech(READER, 0);
    return (sound){whole.samples + 2000 + clip % PIECES * 12500, 12500, 12000 + 1000 * (voice / 2)};
}

static spkv_status read_piece(void *failing, uint64_t clip, spkv_sound **made) {
    spkv_audio_format format = format_of(piece(clip));
    if (failing && clip == *(uint64_t *)failing) return SPKV_ERROR_IO;
    return spkv_sound_create(&format, piece(clip).samples, piece(clip).count, made, NULL);
}

static spkv_protocol protocol_of(uint64_t voices, uint32_t threads) {
    const char **names = scratch(VOICES * PIECES, sizeof *names);
    for (uint64_t clip = 0; clip < VOICES * PIECES; clip++) {
        names[clip] = &"abcdefghijklmnop"[clip / PIECES];
        piece(clip); /* read before there are threads */
    }
    return (spkv_protocol){sizeof(spkv_protocol), threads, voices * PIECES, names, read_piece};
}

static saved saved_calibration(const spkv_calibration *calibration) {
    spkv_bytes *bytes;
    OK(spkv_calibration_to_bytes, calibration, &bytes);
    return keep_bytes(bytes);
}

static int32_t cancel_at_once(void *unused, double done) {
    (void)unused;
    return done > 0;
}

static void the_protocol_says_what_stopped_it(void **state) {
    (void)state;
    const spkv_setup *setup = setup_of(spkv_strategy_find("full-band"), "");
    spkv_calibration *calibration;
    spkv_protocol protocol = protocol_of(2, 2);
    EXPECT(SPKV_ERROR_TOO_LITTLE, spkv_calibrate, setup, &protocol, &calibration);
    protocol.user_data = &(uint64_t){5};
    EXPECT(SPKV_ERROR_IO, spkv_calibrate, setup, &protocol, &calibration);
    assert_message("clip 5");
    protocol.user_data = NULL;
    protocol.progress = cancel_at_once;
    EXPECT(SPKV_ERROR_CANCELLED, spkv_calibrate, setup, &protocol, &calibration);
}

static void a_calibrator_takes_its_parts_in_order(void **state) {
    (void)state;
    const spkv_setup *setup = setup_of(spkv_strategy_find("full-band"), "");
    spkv_voiceprint *reader = enroll_speaker(setup, READER);
    spkv_session *session = hear(setup, speech(READER, 4));
    spkv_calibrator *calibrator;
    spkv_calibration *calibration;
    OK(spkv_calibrator_create, setup, &calibrator);
    EXPECT(SPKV_ERROR_UNSUPPORTED, spkv_calibrator_add_cohort, calibrator, reader);
    OK(spkv_calibrator_add_voiceprint, calibrator, "", "reader", reader);
    EXPECT(SPKV_ERROR_TOO_LITTLE, spkv_calibrator_finish, calibrator, &calibration);
    OK(spkv_calibrator_add_session, calibrator, "", "reader", session);
    EXPECT(SPKV_ERROR_STATE, spkv_calibrator_add_voiceprint, calibrator, "", "late", reader);
    spkv_calibrator_free(calibrator);
    spkv_session_free(session);
    spkv_voiceprint_free(reader);
}

static double power_of(const float *samples, size_t count, const float *less) {
    double power = 0;
    for (size_t i = 0; i < count; i++) power += pow(samples[i] - (less ? less[i] : 0), 2);
    return power;
}

static spkv_sound *sound_of(sound clip) {
    spkv_sound *made;
    spkv_audio_format format = format_of(clip);
    OK(spkv_sound_create, &format, clip.samples, clip.count, &made);
    return made;
}

static void noise_and_echoes_come_at_any_rate(void **state) {
    (void)state;
    sound clip = resampled(scaled(speech(READER, 1), 0.3F, 0), 8000);
    for (uint32_t rate = 8000; rate <= 48000; rate += 20000) {
        sound hiss = with_hiss(silence(1), 0.1F, rate), delay = silence(0.1);
        hiss.rate = delay.rate = rate;
        delay.samples[rate / 100] = 1;
        spkv_sound *noisy = sound_of(clip), *late = sound_of(clip);
        spkv_sound *noise = sound_of(hiss), *impulse = sound_of(delay);
        OK(spkv_sound_add_noise, noisy, noise, 10, 1);
        OK(spkv_sound_convolve, late, impulse);
        double power = power_of(clip.samples, clip.count, NULL);
        assert_close(power / power_of(spkv_sound_samples(noisy), clip.count, clip.samples), 10, 1);
        /* The 10 ms may be a few samples off at another rate. */
        double least = INFINITY;
        for (size_t lag = 76; lag <= 84; lag++)
            least = fmin(least, power_of(spkv_sound_samples(late) + lag, 20000, clip.samples));
        assert_true(least < (rate == 8000 ? 1e-6 : 0.1) * power);
        spkv_sound *all[] = {noisy, late, noise, impulse};
        for (size_t i = 0; i < COUNT_OF(all); i++) spkv_sound_free(all[i]);
    }
}

static void a_new_calibration_serves_existing_voiceprints(void **state) {
    (void)state;
    spkv_model *model = small_model("full-band", "mixtures=8"), *calibrated, *stored;
    spkv_setup setup = {.size = sizeof setup, .model = model};
    spkv_voiceprint *reader = enroll_speaker(&setup, READER), *found;
    assert_int_equal(verify_sound(&setup, reader, speech(READER, 3)).reason,
                     SPKV_REASON_UNCALIBRATED);
    spkv_calibration *calibration, *on_threads;
    spkv_protocol alone = protocol_of(VOICES, 1), together = protocol_of(VOICES, 3);
    OK(spkv_calibrate, &setup, &alone, &calibration);
    OK(spkv_calibrate, &setup, &together, &on_threads);
    assert_memory_equal(saved_calibration(calibration).data, saved_calibration(on_threads).data,
                        saved_calibration(calibration).size);
    spkv_calibration_free(on_threads);
    OK(spkv_model_with_calibration, model, calibration, &calibrated);
    setup.model = calibrated;
    spkv_result other = verify_sound(&setup, reader, speech(CARD_PLAYER, 3));
    assert_true(verify_sound(&setup, reader, speech(READER, 4)).llr > other.llr);
    assert_int_not_equal(other.decision, SPKV_ACCEPT);

    spkv_store *store;
    if (spkv_store_open(NULL, SPKV_STORE_CREATE, &store, NULL) != SPKV_ERROR_UNSUPPORTED) {
        OK(spkv_store_put, store, "reader", reader, model, SPKV_PUT_NEW);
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
    spkv_voiceprint_free(reader);
    spkv_calibration_free(calibration);
    spkv_model_free(calibrated);
    spkv_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_model_depends_on_the_seed_alone),
        cmocka_unit_test(training_reports_cancels_and_explains),
        cmocka_unit_test(the_protocol_says_what_stopped_it),
        cmocka_unit_test(a_calibrator_takes_its_parts_in_order),
        cmocka_unit_test(noise_and_echoes_come_at_any_rate),
        cmocka_unit_test(a_new_calibration_serves_existing_voiceprints)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
