/* A calibration is never dropped, or brought back, in silence. On either back end. */
#include "checksum.h"
#include "places.h"

enum { BUILT_IN, FIRST, SECOND, KINDS };

static spkv_calibration *calibrations[KINDS];
static spkv_model *models[KINDS];

/* The users' own are the sample of release 1.0, with one value of its cohort changed. */
static int make_models(void **state) {
    OK(spkv_model_builtin, "embedding", &models[BUILT_IN]);
    OK(spkv_calibration_from_setup, NULL, &calibrations[BUILT_IN]);
    unsigned char *data;
    size_t size = read_whole("released/1.0/embedding.calibration", &data);
    for (int kind = FIRST; kind < KINDS; kind++) {
        data[size / 2] ^= (unsigned char)kind;
        repair_container(data, size);
        OK(spkv_calibration_from_bytes, data, size, &calibrations[kind]);
        OK(spkv_model_with_calibration, models[BUILT_IN], calibrations[kind], &models[kind]);
    }
    return enroll_both(state);
}

static saved calibration_of(const spkv_model *model) {
    spkv_calibration *calibration;
    spkv_bytes *bytes;
    OK(spkv_calibration_from_setup, (&(spkv_setup){sizeof(spkv_setup), .model = model}),
       &calibration);
    OK(spkv_calibration_to_bytes, calibration, &bytes);
    spkv_calibration_free(calibration);
    return keep_bytes(bytes);
}

/* Which calibration "a" is verified with. */
static int in_use(spkv_store *store) {
    spkv_voiceprint *voiceprint;
    spkv_model *model;
    OK(spkv_store_get, store, "a", &voiceprint, &model);
    saved found = calibration_of(model);
    spkv_voiceprint_free(voiceprint);
    spkv_model_free(model);
    for (int kind = 0; kind < KINDS; kind++) {
        saved known = calibration_of(models[kind]);
        if (known.size == found.size && memcmp(known.data, found.data, found.size) == 0)
            return kind;
    }
    return KINDS;
}

static spkv_store *store_with(const char *id, int kind) {
    spkv_store *store = store_at(new_place());
    OK(spkv_store_put, store, id, reader, models[kind], SPKV_PUT_NEW);
    return store;
}

static void put_brings_one_along_or_names_the_conflict(void **state) {
    (void)state;
    spkv_store *store = store_with("a", BUILT_IN);
    OK(spkv_store_put, store, "b", reader, models[FIRST], SPKV_PUT_NEW);
    assert_int_equal(in_use(store), FIRST);
    OK(spkv_store_put, store, "c", reader, models[BUILT_IN], SPKV_PUT_REPLACE);
    EXPECT(SPKV_ERROR_CONFLICT, spkv_store_put, store, "d", reader, models[SECOND], SPKV_PUT_NEW);
    assert_message("calibration of 'embedding'");
    assert_ids(store, "a|b|c|");
    assert_int_equal(in_use(store), FIRST);
    OK(spkv_store_put, store, "d", reader, models[SECOND], SPKV_PUT_REPLACE);
    OK(spkv_store_put, store, "e", reader, models[FIRST], SPKV_PUT_REPLACE);
    assert_int_equal(in_use(store), SECOND);
    spkv_store_free(store);
}

static void a_failed_put_brings_none(void **state) {
    (void)state;
    spkv_store *store = store_with("a", BUILT_IN);
    EXPECT(SPKV_ERROR_EXISTS, spkv_store_put, store, "a", reader, models[FIRST], SPKV_PUT_NEW);
    OK(spkv_store_put_calibration, store, calibrations[SECOND]);
    assert_int_equal(in_use(store), SECOND);
    OK(spkv_store_put_calibration, store, calibrations[BUILT_IN]);
    OK(spkv_store_put, store, "b", reader, models[SECOND], SPKV_PUT_NEW);
    assert_int_equal(in_use(store), BUILT_IN);
    spkv_store_free(store);
}

static void a_restored_backup_decides_as_the_original(void **state) {
    (void)state;
    spkv_store *original = store_with("a", FIRST);
    saved earlier = exported(original);
    OK(spkv_store_put_calibration, original, calibrations[SECOND]);
    saved backup = exported(original);
    for (int kind = 0; kind < KINDS; kind++) {
        spkv_store *other = store_with("b", kind);
        OK(spkv_store_import, other, backup.data, backup.size, SPKV_PUT_NEW);
        OK(spkv_store_put, other, "c", reader, models[FIRST], SPKV_PUT_NEW);
        assert_int_equal(in_use(other), SECOND);
        spkv_store_free(other);
    }
    OK(spkv_store_import, original, earlier.data, earlier.size, SPKV_PUT_REPLACE);
    assert_int_equal(in_use(original), FIRST);
    spkv_store_free(original);

    spkv_store *rival = store_with("b", SECOND);
    EXPECT(SPKV_ERROR_CONFLICT, spkv_store_import, rival, earlier.data, earlier.size, SPKV_PUT_NEW);
    assert_ids(rival, "b|");
    spkv_store_free(rival);
}

static void a_backup_has_one_that_nobody_uses_yet(void **state) {
    (void)state;
    spkv_store *empty = store_at(new_place()), *other = store_with("a", BUILT_IN);
    OK(spkv_store_put_calibration, empty, calibrations[FIRST]);
    saved backup = exported(empty);
    OK(spkv_store_import, other, backup.data, backup.size, SPKV_PUT_NEW);
    assert_int_equal(in_use(other), FIRST);
    spkv_store_free(empty);
    spkv_store_free(other);
}

static void a_damaged_one_is_named_and_can_be_put_again(void **state) {
    (void)state;
    const char *place = new_place();
    spkv_store *store = store_at(place);
    OK(spkv_store_put, store, "a", reader, models[FIRST], SPKV_PUT_NEW);
    OK(spkv_store_put_calibration, store, calibrations[SECOND]);
    saved backup = exported(store);
    for (int of_model = 0; of_model < 2; of_model++) {
        char sql[128];
        snprintf(sql, sizeof sql, "UPDATE %s%s SET data = substr(data, 1, 1000)",
                 on_server() ? "spkv_" : "", of_model ? "models" : "calibrations");
        spkv_store_free(store);
        run_sql(place, sql);
        store = store_at(place);
        EXPECT(SPKV_ERROR_DAMAGED, spkv_store_get, store, "a", &(spkv_voiceprint *){0},
               &(spkv_model *){0});
        assert_message(of_model ? "the model is damaged" : "the calibration is damaged");
        if (of_model) OK(spkv_store_import, store, backup.data, backup.size, SPKV_PUT_REPLACE);
        else OK(spkv_store_put_calibration, store, calibrations[SECOND]);
        assert_int_equal(in_use(store), SECOND);
    }
    spkv_store_free(store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(put_brings_one_along_or_names_the_conflict),
        cmocka_unit_test(a_failed_put_brings_none),
        cmocka_unit_test(a_restored_backup_decides_as_the_original),
        cmocka_unit_test(a_backup_has_one_that_nobody_uses_yet),
        cmocka_unit_test(a_damaged_one_is_named_and_can_be_put_again)};
    return cmocka_run_group_tests(tests, make_models, free_both);
}
