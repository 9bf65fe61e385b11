/* Damaged models, voiceprints and calibrations are errors, never scores. */
#include "checksum.h"
#include "training.h"

static spkv_status load(int kind, const unsigned char *data, size_t size) {
    spkv_model *model = NULL;
    spkv_voiceprint *voiceprint = NULL;
    spkv_calibration *calibration = NULL;
    spkv_status status = kind == 0 ? spkv_model_from_bytes(data, size, &model, &test_error)
                         : kind == 1
                             ? spkv_voiceprint_from_bytes(data, size, &voiceprint, &test_error)
                             : spkv_calibration_from_bytes(data, size, &calibration, &test_error);
    spkv_model_free(model);
    spkv_voiceprint_free(voiceprint);
    spkv_calibration_free(calibration);
    return status;
}

static void any_changed_or_missing_byte_is_noticed(void **state) {
    (void)state;
    spkv_model *model = small_model("bias-compensation", "mixtures=2");
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    spkv_calibration *calibration;
    spkv_bytes *bytes;
    OK(spkv_calibration_from_setup, setup_of(spkv_strategy_find("full-band"), ""), &calibration);
    OK(spkv_calibration_to_bytes, calibration, &bytes);
    const saved forms[] = {saved_model(model), saved_voiceprint(reader), keep_bytes(bytes)};
    for (int kind = 0; kind < 3; kind++) {
        saved form = forms[kind];
        assert_int_equal(load(kind, form.data, form.size), SPKV_OK);
        assert_int_equal(load((kind + 1) % 3, form.data, form.size), SPKV_ERROR_DAMAGED);
        assert_message("not a libspkv");
        assert_int_equal(load(kind, form.data, 1U << 30), SPKV_ERROR_LIMIT);
        for (size_t i = 0; i < form.size; i++) {
            assert_int_equal(load(kind, form.data, i), SPKV_ERROR_DAMAGED);
            form.data[i] ^= 0x10;
            assert_int_equal(load(kind, form.data, form.size),
                             i >= 8 && i < 12 ? SPKV_ERROR_NEWER_FORMAT : SPKV_ERROR_DAMAGED);
            form.data[i] ^= 0x10;
        }
    }
    spkv_calibration_free(calibration);
    spkv_voiceprint_free(reader);
    spkv_model_free(model);
}

static void nan_in_a_model_is_an_error(void **state) {
    (void)state;
    spkv_model *model = small_model("full-band", "mixtures=2");
    saved form = saved_model(model);
    const float values[] = {NAN, INFINITY};
    for (size_t place = 1; place <= 2 * 37; place++)
        for (size_t v = 0; v < COUNT_OF(values); v++) {
            unsigned char *copy = memcpy(scratch(form.size, 1), form.data, form.size);
            memcpy(copy + form.size - 12 - 4 * place, &values[v], sizeof(float));
            repair_model(copy, form.size);
            assert_int_equal(load(0, copy, form.size), SPKV_ERROR_DAMAGED);
            assert_message("not finite");
        }
    spkv_model_free(model);
}

static void nan_in_a_voiceprint_is_an_error(void **state) {
    (void)state;
    const spkv_strategy *strategy;
    EACH_STRATEGY (strategy) {
        const spkv_setup *setup = setup_of(strategy, "");
        spkv_voiceprint *reader = enroll_speaker(setup, READER), *damaged;
        spkv_session *session = hear(setup, speech(READER, 4));
        const float values[] = {NAN, INFINITY, -INFINITY};
        for (size_t v = 0; v < COUNT_OF(values); v++) {
            saved form = saved_voiceprint(reader);
            /* For an embedding, this is its scale. */
            memcpy(form.data + form.size - 12 - 324, &values[v], sizeof(float));
            repair_container(form.data, form.size);
            spkv_result result = {.size = sizeof result};
            OK(spkv_voiceprint_from_bytes, form.data, form.size, &damaged);
            EXPECT(SPKV_ERROR_DAMAGED, spkv_session_verify, session, damaged, &result);
            assert_int_equal(result.decision, SPKV_UNDECIDED);
            spkv_voiceprint_free(damaged);
        }
        spkv_session_free(session);
        spkv_voiceprint_free(reader);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_changed_or_missing_byte_is_noticed),
                                       cmocka_unit_test(nan_in_a_model_is_an_error),
                                       cmocka_unit_test(nan_in_a_voiceprint_is_an_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
