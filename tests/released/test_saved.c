/* What each release saved still opens, scores and decides the same on every platform. Its files
 * never change; a new release adds a folder of its own. */
#include <inttypes.h>

#include "support.h"

/* How far a raw score may move, as a share of the gap between the owner's and the stranger's. */
#define TOLERANCE 0.05

static const char *release;

static saved sample(const char *name, const char *ending) {
    char path[256];
    snprintf(path, sizeof path, "released/%s/%s%s", release, name, ending);
    saved file;
    file.size = read_whole(path, &file.data);
    return file;
}

static spkv_voiceprint *saved_print(const char *name) {
    saved file = sample(name, ".voiceprint");
    spkv_voiceprint *voiceprint;
    OK(spkv_voiceprint_from_bytes, file.data, file.size, &voiceprint);
    return voiceprint;
}

static spkv_calibration *saved_calibration(const char *name) {
    saved file = sample(name, ".calibration");
    spkv_calibration *calibration;
    OK(spkv_calibration_from_bytes, file.data, file.size, &calibration);
    return calibration;
}

static spkv_model *saved_model(const char *name) {
    saved file = sample(name, ".model");
    spkv_model *model;
    OK(spkv_model_from_bytes, file.data, file.size, &model);
    return model;
}

/* The export, imported, or a copy of the store, since a later release may migrate it. */
static spkv_store *saved_store(const char *name, bool exported) {
    spkv_store *store;
    if (spkv_store_open(NULL, SPKV_STORE_CREATE, &store, NULL) == SPKV_ERROR_UNSUPPORTED) skip();
    saved file = sample(name, exported ? ".export" : ".db");
    if (exported) {
        OK(spkv_store_import, store, file.data, file.size, SPKV_PUT_NEW);
        return store;
    }
    spkv_store_free(store);
    spkv_bytes *copy;
    OK(spkv_bytes_create, file.data, file.size, &copy);
    OK(spkv_bytes_save, copy, temporary_path("voices.db"));
    spkv_bytes_free(copy);
    OK(spkv_store_open, temporary_path("voices.db"), SPKV_STORE_EXISTING, &store);
    return store;
}

/* One line of outcomes.txt: what the release said of the owner, and of a stranger. */
typedef struct {
    char name[64], strategy[64], calibration[16], decisions[2][16];
    double scores[2];
} outcome;

enum { OUTCOMES = 9 };

static outcome outcome_at(int line) {
    const char *text = (const char *)sample("outcomes", ".txt").data;
    while (line--) text = strchr(text, '\n') + 1;
    outcome row;
    assert_int_equal(sscanf(text, "%63s %63s %15s %lf %15s %lf %15s", row.name, row.strategy,
                            row.calibration, &row.scores[0], row.decisions[0], &row.scores[1],
                            row.decisions[1]),
                     7);
    return row;
}

static void assert_outcome(const outcome *row, const spkv_voiceprint *voiceprint,
                           const spkv_model *model, const spkv_calibration *calibration) {
    spkv_setup setup = {sizeof setup, spkv_strategy_find(row->strategy), model, calibration, NULL};
    const sound clips[2] = {speech(READER, 3), distant_stranger()};
    double gap = row->scores[0] - row->scores[1];
    for (int i = 0; i < 2; i++) {
        spkv_result result = verify_sound(&setup, voiceprint, clips[i]);
        assert_close(result.raw_score, row->scores[i], TOLERANCE * gap);
        /* What was a mixture's reject may be too weak for one now. */
        if (strcmp(row->decisions[i], "reject") == 0 && !setup.strategy->embed &&
            result.reason == SPKV_REASON_NEEDS_MORE_SPEECH)
            assert_true(result.llr < 0);
        else assert_string_equal(spkv_decision_name(result.decision), row->decisions[i]);
    }
}

static void voiceprints_and_calibrations_decide_alike(void **state) {
    (void)state;
    for (int line = 0; line < OUTCOMES; line++) {
        outcome row = outcome_at(line);
        spkv_voiceprint *voiceprint = saved_print(row.name);
        bool own = strcmp(row.calibration, "own") == 0;
        spkv_calibration *calibration = own ? saved_calibration(row.name) : NULL;
        assert_outcome(&row, voiceprint, NULL, calibration);
        spkv_calibration_free(calibration);
        spkv_voiceprint_free(voiceprint);
    }
}

static void a_voiceprint_meets_a_steep_channel_as_recorded(void **state) {
    (void)state;
    const double score_in_the_release = 0.49757;
    sound tilted = scaled(speech(READER, 3), 0.5F, 0);
    for (int zero = 0; zero < 2; zero++)
        for (size_t i = tilted.count - 1; i > 0; i--) tilted.samples[i] -= tilted.samples[i - 1];
    outcome row = outcome_at(0);
    spkv_voiceprint *voiceprint = saved_print(row.name);
    assert_close(verify_sound(NULL, voiceprint, tilted).raw_score, score_in_the_release,
                 TOLERANCE * (row.scores[0] - row.scores[1]));
    spkv_voiceprint_free(voiceprint);
}

static void a_pass_phrase_is_still_known(void **state) {
    (void)state;
    spkv_voiceprint *voiceprint = saved_print("phrase");
    assert_int_equal(verify_sound(NULL, voiceprint, speech(READER, 1)).decision, SPKV_ACCEPT);
    assert_int_equal(verify_sound(NULL, voiceprint, speech(READER, 3)).reason,
                     SPKV_REASON_WRONG_PHRASE);
    spkv_voiceprint_free(voiceprint);
}

static double strictest_rate(const spkv_model *model, const spkv_calibration *given) {
    spkv_calibration *used;
    spkv_calibration_info info = {.size = sizeof info};
    OK(spkv_calibration_from_setup, (&(spkv_setup){sizeof(spkv_setup), NULL, model, given, NULL}),
       &used);
    OK(spkv_calibration_describe, used, &info);
    spkv_calibration_free(used);
    return info.strictest_rate;
}

static void the_store_and_the_export_open_whole(void **state) {
    (void)state;
    spkv_calibration *own = saved_calibration("full-band");
    for (int exported = 0; exported < 2; exported++) {
        spkv_store *store = saved_store("voices", exported);
        for (int line = 0; line < OUTCOMES; line++) {
            outcome row = outcome_at(line);
            spkv_voiceprint *voiceprint, *alone = saved_print(row.name);
            spkv_model *model;
            OK(spkv_store_get, store, row.name, &voiceprint, &model);
            assert_same_voiceprint(voiceprint, alone);
            /* The test above has scored these same bytes on this CPU. */
            if (line == 0 || !getenv("EMULATED")) assert_outcome(&row, voiceprint, model, NULL);
            if (strcmp(row.name, "full-band") == 0)
                assert_close(strictest_rate(model, NULL), strictest_rate(model, own), 0);
            spkv_voiceprint_free(voiceprint);
            spkv_voiceprint_free(alone);
            spkv_model_free(model);
        }
        spkv_store_free(store);
    }
    spkv_calibration_free(own);
}

/* Loading a copy checks the weights against the fingerprint, which a built-in model skips. */
static void the_built_in_weights_are_those_of_the_release(void **state) {
    (void)state;
    const char *text = (const char *)sample("fingerprints", ".txt").data;
    char name[64];
    uint64_t fingerprint;
    for (int i = 0, used; i < 4; i++, text += used) {
        assert_int_equal(sscanf(text, "%63s %" SCNx64 "%n", name, &fingerprint, &used), 2);
        spkv_model *builtin, *copy;
        spkv_bytes *bytes;
        spkv_model_info info = {.size = sizeof info};
        OK(spkv_model_builtin, name, &builtin);
        OK(spkv_model_to_bytes, builtin, &bytes);
        OK(spkv_model_from_bytes, spkv_bytes_data(bytes), spkv_bytes_size(bytes), &copy);
        OK(spkv_model_describe, copy, &info);
        assert_int_equal(info.fingerprint, fingerprint);
        spkv_bytes_free(bytes);
        spkv_model_free(copy);
        spkv_model_free(builtin);
    }
}

/* The samples in small/ are models of a user's own, each with a voiceprint. */
static void assert_small_scores(const spkv_setup *setup, const spkv_voiceprint *voiceprint,
                                const char *name) {
    const char *text = (const char *)sample(name, ".scores").data;
    double scores[2];
    assert_int_equal(sscanf(text, "%lf %lf", &scores[READER], &scores[CARD_PLAYER]), 2);
    double gap = scores[READER] - scores[CARD_PLAYER];
    /* The small network does not tell the two apart, so its scores must each stay nearer to their
     * own saved value than to the other. */
    double allowed = gap > 0 ? TOLERANCE * gap : -gap / 2;
    for (int speaker = READER; speaker <= CARD_PLAYER; speaker++)
        assert_close(verify_sound(setup, voiceprint, speech(speaker, 3)).raw_score, scores[speaker],
                     allowed);
}

static void voiceprints_score_under_their_saved_models(void **state) {
    (void)state;
    static const char *const names[] = {"small/embedding", "small/full-band",
                                        "small/reliable-selection", "small/bias-compensation"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        spkv_model *model = saved_model(names[i]);
        spkv_voiceprint *voiceprint = saved_print(names[i]);
        assert_small_scores(&(spkv_setup){.size = sizeof(spkv_setup), .model = model}, voiceprint,
                            names[i]);
        spkv_voiceprint_free(voiceprint);
        spkv_model_free(model);
    }
}

static void assert_small_decides(const spkv_setup *setup, const spkv_voiceprint *voiceprint) {
    assert_small_scores(setup, voiceprint, "small/full-band");
    assert_int_equal(verify_sound(setup, voiceprint, speech(READER, 3)).decision, SPKV_ACCEPT);
    assert_int_equal(verify_sound(setup, voiceprint, speech(CARD_PLAYER, 3)).decision, SPKV_REJECT);
}

static void a_model_of_ones_own_still_decides(void **state) {
    (void)state;
    spkv_model *model = saved_model("small/full-band");
    spkv_calibration *calibration = saved_calibration("small/full-band");
    spkv_voiceprint *voiceprint = saved_print("small/full-band");
    assert_small_decides(&(spkv_setup){sizeof(spkv_setup), NULL, model, calibration, NULL},
                         voiceprint);
    spkv_voiceprint_free(voiceprint);
    spkv_calibration_free(calibration);
    spkv_model_free(model);
}

static void a_store_keeps_a_model_of_ones_own(void **state) {
    (void)state;
    for (int exported = 0; exported < 2; exported++) {
        spkv_store *store = saved_store("small/voices", exported);
        spkv_voiceprint *voiceprint;
        spkv_model *model;
        OK(spkv_store_get, store, "reader", &voiceprint, &model);
        assert_small_decides(&(spkv_setup){.size = sizeof(spkv_setup), .model = model}, voiceprint);
        spkv_voiceprint_free(voiceprint);
        spkv_model_free(model);
        spkv_store_free(store);
    }
}

int main(void) {
    const struct CMUnitTest first_tests[] = {
        cmocka_unit_test(voiceprints_and_calibrations_decide_alike),
        cmocka_unit_test(a_voiceprint_meets_a_steep_channel_as_recorded),
        cmocka_unit_test(the_store_and_the_export_open_whole),
        cmocka_unit_test(the_built_in_weights_are_those_of_the_release),
        cmocka_unit_test(voiceprints_score_under_their_saved_models),
        cmocka_unit_test(a_model_of_ones_own_still_decides),
        cmocka_unit_test(a_store_keeps_a_model_of_ones_own)};
    /* The samples of a network's format 2 are those of test_graph.c. */
    const struct CMUnitTest second_tests[] = {
        cmocka_unit_test(voiceprints_and_calibrations_decide_alike),
        cmocka_unit_test(the_store_and_the_export_open_whole),
        cmocka_unit_test(the_built_in_weights_are_those_of_the_release),
        cmocka_unit_test(a_pass_phrase_is_still_known)};
    release = "1.0";
    int failures = cmocka_run_group_tests(first_tests, NULL, NULL);
    release = "1.1";
    return failures + cmocka_run_group_tests(second_tests, NULL, NULL);
}
