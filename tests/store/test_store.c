/* What a store means, on either back end. */
#include "places.h"
#include "synthetic.h"
#include "training.h"

static void ids_are_any_text(void **state) {
    (void)state;
    char longest[1026] = "";
    memset(longest, 'z', 1024);
    const char *ids[] = {" a",    "'; DROP TABLE records; --",  "A", "a", "a\n\"b\"",
                         longest, "Zo\xc3\xab \xf0\x9f\x8e\x99"};
    spkv_store *store;
    OK(spkv_store_open, new_place(), SPKV_STORE_CREATE, &store);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        OK(spkv_store_put, store, ids[i], i % 2 ? reader : card_player, NULL, SPKV_PUT_NEW);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        assert_holds(store, ids[i], i % 2 ? reader : card_player);
    OK(spkv_store_remove, store, longest);
    assert_ids(store, " a|'; DROP TABLE records; --|A|Zo\xc3\xab \xf0\x9f\x8e\x99|a|a\n\"b\"|");
    longest[1024] = 'z';
    EXPECT(SPKV_ERROR_LIMIT, spkv_store_put, store, longest, reader, NULL, SPKV_PUT_NEW);
    const char *bad[] = {"", "\xe9", "\xc0\x80", "\xed\xa0\x80", "a\xf0\x9f"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        EXPECT(SPKV_ERROR_ARGUMENT, spkv_store_put, store, bad[i], reader, NULL, SPKV_PUT_NEW);
    spkv_store_free(store);
}

static void nothing_is_replaced_silently_or_by_halves(void **state) {
    (void)state;
    spkv_store *store;
    const char *ids[] = {"new", "a"};
    const spkv_voiceprint *both[] = {card_player, card_player};
    OK(spkv_store_open, new_place(), SPKV_STORE_CREATE, &store);
    OK(spkv_store_put, store, "a", reader, NULL, SPKV_PUT_NEW);
    EXPECT(SPKV_ERROR_EXISTS, spkv_store_put_batch, store, ids, both, 2, NULL, SPKV_PUT_NEW);
    EXPECT(SPKV_ERROR_CONFLICT, spkv_store_update, store, "a", card_player, card_player);
    EXPECT(SPKV_ERROR_NOT_FOUND, spkv_store_remove_batch, store, ((const char *[]){"a", "nobody"}),
           2);
    assert_ids(store, "a|");
    assert_holds(store, "a", reader);
    OK(spkv_store_put_batch, store, ids, both, 2, NULL, SPKV_PUT_REPLACE);
    assert_holds(store, "a", card_player);
    OK(spkv_store_update, store, "a", card_player, reader);
    assert_holds(store, "a", reader);
    OK(spkv_store_remove_batch, store, ids, 2);
    assert_ids(store, "");
    spkv_store_free(store);
}

static void models_travel_with_their_voiceprints(void **state) {
    (void)state;
    spkv_model *model = small_model("full-band", "mixtures=8"),
               *other = small_model("full-band", "mixtures=4"), *stored;
    spkv_setup setup = {.size = sizeof setup, .model = model};
    spkv_voiceprint *own = enroll_speaker(&setup, READER), *found;
    double score = verify_sound(&setup, own, speech(READER, 3)).score;
    spkv_store *first, *second;
    spkv_bytes *bytes;
    OK(spkv_store_open, new_place(), SPKV_STORE_CREATE, &first);
    OK(spkv_store_open, new_place(), SPKV_STORE_CREATE, &second);
    EXPECT(SPKV_ERROR_NOT_FOUND, spkv_store_put, first, "own", own, NULL, SPKV_PUT_NEW);
    EXPECT(SPKV_ERROR_MISMATCH, spkv_store_put, first, "own", own, other, SPKV_PUT_NEW);
    OK(spkv_store_put, first, "own", own, model, SPKV_PUT_NEW);
    OK(spkv_store_put, first, "usual", reader, NULL, SPKV_PUT_NEW);
    OK(spkv_store_export, first, NULL, 0, &bytes);
    saved all = keep_bytes(bytes);
    EXPECT(SPKV_ERROR_DAMAGED, spkv_store_import, second, all.data, all.size - 1, SPKV_PUT_NEW);
    OK(spkv_store_import, second, all.data, all.size, SPKV_PUT_NEW);
    EXPECT(SPKV_ERROR_EXISTS, spkv_store_import, second, all.data, all.size, SPKV_PUT_NEW);
    assert_ids(second, "own|usual|");
    OK(spkv_store_get, second, "own", &found, &stored);
    setup.model = stored;
    assert_close(verify_sound(&setup, found, speech(READER, 3)).score, score, 0);

    setup.model = other;
    spkv_session *session = hear(&setup, speech(READER, 3));
    EXPECT(SPKV_ERROR_MISMATCH, spkv_session_verify, session, found,
           &(spkv_result){.size = sizeof(spkv_result)});
    assert_message("made with model");
    spkv_gallery *gallery;
    OK(spkv_gallery_create, NULL, &gallery);
    EXPECT(SPKV_ERROR_MISMATCH, spkv_gallery_add_store, gallery, second);
    assert_int_equal(spkv_gallery_count(gallery), 0);
    OK(spkv_store_remove, second, "own");
    OK(spkv_gallery_add_store, gallery, second);
    assert_string_equal(spkv_gallery_id(gallery, 0), "usual");

    spkv_gallery_free(gallery);
    spkv_session_free(session);
    spkv_store_free(first);
    spkv_store_free(second);
    spkv_voiceprint_free(own);
    spkv_voiceprint_free(found);
    spkv_model_free(model);
    spkv_model_free(other);
    spkv_model_free(stored);
}

static void a_store_is_made_only_on_request(void **state) {
    (void)state;
    const char *place = new_place();
    spkv_store *store;
    uint64_t count = 1;
    for (int i = 0; i < 2; i++)
        EXPECT(SPKV_ERROR_NOT_FOUND, spkv_store_open, place, SPKV_STORE_EXISTING, &store);
    spkv_store_free(store_at(place));
    OK(spkv_store_open, place, SPKV_STORE_EXISTING, &store);
    OK(spkv_store_count, store, &count);
    assert_int_equal(count, 0);
    EXPECT(SPKV_ERROR_NOT_FOUND, spkv_store_get_model, store, 1, &(spkv_model *){0});
    OK(spkv_store_put, store, "a", reader, NULL, SPKV_PUT_NEW);
    run_sql(place, on_server() ? "UPDATE spkv_format SET version = 3" : "PRAGMA user_version = 3");
    EXPECT(SPKV_ERROR_NEWER_FORMAT, spkv_store_remove, store, "a");
    spkv_store_free(store);
    EXPECT(SPKV_ERROR_NEWER_FORMAT, spkv_store_open, place, SPKV_STORE_CREATE, &store);
}

static void a_batch_sees_its_own_ids(void **state) {
    (void)state;
    enum { COUNT = 1500 };
    const char **ids = scratch(COUNT, sizeof *ids);
    const spkv_voiceprint **voiceprints = scratch(COUNT, sizeof(spkv_voiceprint *));
    for (int i = 0; i < COUNT; i++) {
        char *id = scratch(16, 1);
        snprintf(id, 16, "%d", i == 1401 ? 1400 : i);
        ids[i] = id;
        voiceprints[i] = i % 2 ? reader : card_player;
    }
    spkv_store *store = store_at(new_place()), *copy = store_at(NULL);
    uint64_t count;
    EXPECT(SPKV_ERROR_EXISTS, spkv_store_put_batch, store, ids, voiceprints, COUNT, NULL,
           SPKV_PUT_NEW);
    assert_ids(store, "");
    OK(spkv_store_put, store, "700", reader, NULL, SPKV_PUT_NEW);
    OK(spkv_store_put_batch, store, ids, voiceprints, COUNT, NULL, SPKV_PUT_REPLACE);
    saved all = exported(store);
    OK(spkv_store_import, copy, all.data, all.size, SPKV_PUT_NEW);
    OK(spkv_store_count, copy, &count);
    assert_int_equal(count, COUNT - 1);
    assert_holds(copy, "1400", reader);
    assert_holds(copy, "700", card_player);
    spkv_store_free(store);
    spkv_store_free(copy);
}

static void an_id_that_is_exported_twice_is_imported_once(void **state) {
    (void)state;
    spkv_store *first = store_at(NULL), *second = store_at(new_place());
    spkv_bytes *bytes;
    OK(spkv_store_put_batch, first, ((const char *[]){"alice", "alicf", "bobby"}),
       ((const spkv_voiceprint *[]){reader, reader, card_player}), 3, NULL, SPKV_PUT_NEW);
    OK(spkv_store_export, first, ((const char *[]){"alice", "bobby", "alice"}), 3, &bytes);
    saved twice = keep_bytes(bytes);
    OK(spkv_store_export, first, ((const char *[]){"alice", "bobby"}), 2, &bytes);
    assert_int_equal(keep_bytes(bytes).size, twice.size);
    /* Release 1.0 wrote it twice. Two voices under one id are another matter. */
    for (int differs = 1; differs >= 0; differs--) {
        saved all = exported(first);
        memcpy(memmem(all.data, all.size, differs ? "bobby" : "alicf", 6), "alice", 6);
        repair_container(all.data, all.size);
        EXPECT(differs ? SPKV_ERROR_EXISTS : SPKV_OK, spkv_store_import, second, all.data, all.size,
               SPKV_PUT_NEW);
    }
    assert_ids(second, "alice|bobby|");
    spkv_store_free(first);
    spkv_store_free(second);
}

static int32_t append_speaker(void *text, const spkv_speaker_info *speaker) {
    spkv_voiceprint_info usual = {.size = sizeof usual};
    OK(spkv_voiceprint_describe, reader, &usual);
    assert_true(!speaker->damage && speaker->takes == 3 && speaker->speech_seconds > 1);
    append_id(text, speaker->id);
    append_id(text, speaker->strategy);
    return append_id(text, speaker->model_fingerprint == usual.model_fingerprint ? "usual" : "own");
}

static void it_says_who_is_on_which_model(void **state) {
    (void)state;
    spkv_model *model = small_model("full-band", "mixtures=4"), *stored;
    spkv_voiceprint *moved =
        enroll_speaker(&(spkv_setup){sizeof(spkv_setup), .model = model}, READER);
    spkv_model_info info = {.size = sizeof info};
    spkv_store *store = store_at(new_place());
    char all[256] = "", one[256] = "";
    OK(spkv_store_put, store, "b", reader, NULL, SPKV_PUT_NEW);
    OK(spkv_store_put, store, "a", reader, NULL, SPKV_PUT_NEW);
    OK(spkv_model_describe, model, &info);
    EXPECT(SPKV_ERROR_CONFLICT, spkv_store_update_with_model, store, "a", card_player, moved,
           model);
    EXPECT(SPKV_ERROR_NOT_FOUND, spkv_store_get_model, store, info.fingerprint, &stored);
    OK(spkv_store_update_with_model, store, "a", reader, moved, model);
    OK(spkv_store_survey, store, 0, append_speaker, all);
    assert_string_equal(all, "a|full-band|own|b|embedding|usual|");
    OK(spkv_store_survey, store, 1, append_speaker, one);
    assert_true(*one && strlen(one) < strlen(all) && strstr(all, one));
    OK(spkv_store_get_model, store, info.fingerprint, &stored);
    assert_memory_equal(saved_model(stored).data, saved_model(model).data, saved_model(model).size);
    spkv_store_free(store);
    spkv_voiceprint_free(moved);
    spkv_model_free(model);
    spkv_model_free(stored);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_are_any_text),
        cmocka_unit_test(nothing_is_replaced_silently_or_by_halves),
        cmocka_unit_test(models_travel_with_their_voiceprints),
        cmocka_unit_test(a_store_is_made_only_on_request),
        cmocka_unit_test(a_batch_sees_its_own_ids),
        cmocka_unit_test(an_id_that_is_exported_twice_is_imported_once),
        cmocka_unit_test(it_says_who_is_on_which_model)};
    return cmocka_run_group_tests(tests, enroll_both, free_both);
}
