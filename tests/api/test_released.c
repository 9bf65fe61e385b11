/* What release 1.0 saved, in tests/released, still opens and scores the same on every platform.
 * Those files never change; a new format version adds files of its own. */
#include "support.h"

#define TOLERANCE 0.01

static saved sample(const char *name, const char *ending) {
    char path[256];
    snprintf(path, sizeof path, "released/%s%s", name, ending);
    saved file;
    file.size = read_whole(path, &file.data);
    return file;
}

static void assert_scores(const spkv_setup *setup, const spkv_voiceprint *voiceprint,
                          const char *name) {
    const char *text = (const char *)sample(name, ".scores").data;
    for (int speaker = READER; speaker <= CARD_PLAYER; speaker++) {
        char *end;
        double expected = strtod(text, &end);
        assert_true(end > text);
        text = end;
        assert_close(verify_sound(setup, voiceprint, speech(speaker, 3)).raw_score, expected,
                     TOLERANCE);
    }
}

static void voiceprints_score_under_their_saved_models(void **state) {
    (void)state;
    static const char *const names[] = {"embedding", "full-band", "reliable-selection",
                                        "bias-compensation"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        saved model_file = sample(names[i], ".model"),
              voiceprint_file = sample(names[i], ".voiceprint");
        spkv_model *model;
        spkv_voiceprint *voiceprint;
        OK(spkv_model_from_bytes, model_file.data, model_file.size, &model);
        OK(spkv_voiceprint_from_bytes, voiceprint_file.data, voiceprint_file.size, &voiceprint);
        assert_scores(&(spkv_setup){.size = sizeof(spkv_setup), .model = model}, voiceprint,
                      names[i]);
        spkv_voiceprint_free(voiceprint);
        spkv_model_free(model);
    }
}

static void assert_decides(const spkv_setup *setup, const spkv_voiceprint *voiceprint) {
    assert_scores(setup, voiceprint, "full-band");
    assert_int_equal(verify_sound(setup, voiceprint, speech(READER, 3)).decision, SPKV_ACCEPT);
    assert_int_equal(verify_sound(setup, voiceprint, speech(CARD_PLAYER, 3)).decision, SPKV_REJECT);
}

static void the_calibration_still_decides(void **state) {
    (void)state;
    saved files[] = {sample("full-band", ".model"), sample("full-band", ".calibration"),
                     sample("full-band", ".voiceprint")};
    spkv_model *model;
    spkv_calibration *calibration;
    spkv_voiceprint *voiceprint;
    OK(spkv_model_from_bytes, files[0].data, files[0].size, &model);
    OK(spkv_calibration_from_bytes, files[1].data, files[1].size, &calibration);
    OK(spkv_voiceprint_from_bytes, files[2].data, files[2].size, &voiceprint);
    assert_decides(&(spkv_setup){sizeof(spkv_setup), NULL, model, calibration, NULL}, voiceprint);
    spkv_voiceprint_free(voiceprint);
    spkv_calibration_free(calibration);
    spkv_model_free(model);
}

static void the_store_and_the_export_open_whole(void **state) {
    (void)state;
    spkv_store *stores[2];
    if (spkv_store_open(NULL, SPKV_STORE_CREATE, &stores[0], NULL) == SPKV_ERROR_UNSUPPORTED)
        skip();
    saved export = sample("voices", ".export"), file = sample("voices", ".db");
    OK(spkv_store_import, stores[0], export.data, export.size, SPKV_PUT_NEW);
    /* A copy, since a later release may migrate it. */
    spkv_bytes *copy;
    OK(spkv_bytes_create, file.data, file.size, &copy);
    OK(spkv_bytes_save, copy, temporary_path("voices.db"));
    spkv_bytes_free(copy);
    OK(spkv_store_open, temporary_path("voices.db"), SPKV_STORE_EXISTING, &stores[1]);
    for (int i = 0; i < 2; i++) {
        spkv_voiceprint *voiceprint;
        spkv_model *model;
        OK(spkv_store_get, stores[i], "reader", &voiceprint, &model);
        assert_decides(&(spkv_setup){.size = sizeof(spkv_setup), .model = model}, voiceprint);
        spkv_voiceprint_free(voiceprint);
        spkv_model_free(model);
        spkv_store_free(stores[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(voiceprints_score_under_their_saved_models),
                                       cmocka_unit_test(the_calibration_still_decides),
                                       cmocka_unit_test(the_store_and_the_export_open_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
