/* The store, when nothing goes wrong around it. */
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include "synthetic.h"
#include "training.h"

static spkv_voiceprint *reader, *card_player;

static int enroll_both(void **state) {
    (void)state;
    reader = enroll_speaker(NULL, READER);
    card_player = enroll_speaker(NULL, CARD_PLAYER);
    return 0;
}

static int32_t append_id(void *text, const char *id) {
    snprintf((char *)text + strlen(text), 1100, "%s|", id);
    return 0;
}

static void assert_ids(spkv_store *store, const char *expected) {
    char *text = scratch(8192, 1);
    OK(spkv_store_list, store, append_id, text);
    assert_string_equal(text, expected);
}

static void assert_holds(spkv_store *store, const char *id, const spkv_voiceprint *expected) {
    spkv_voiceprint *found;
    OK(spkv_store_get, store, id, &found, NULL);
    assert_same_voiceprint(found, expected);
    spkv_voiceprint_free(found);
}

static void ids_are_any_text(void **state) {
    (void)state;
    char longest[1026] = "";
    memset(longest, 'z', 1024);
    const char *ids[] = {" a",    "'; DROP TABLE records; --",  "A", "a", "a\n\"b\"",
                         longest, "Zo\xc3\xab \xf0\x9f\x8e\x99"};
    spkv_store *store;
    OK(spkv_store_open, NULL, SPKV_STORE_CREATE, &store);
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
    OK(spkv_store_open, NULL, SPKV_STORE_CREATE, &store);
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
    OK(spkv_store_open, NULL, SPKV_STORE_CREATE, &first);
    OK(spkv_store_open, NULL, SPKV_STORE_CREATE, &second);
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

static void removal_leaves_no_bytes(void **state) {
    (void)state;
    enum { COUNT = 1500 };
    const char *path = temporary_path("erased.db");
    saved form = saved_voiceprint(reader);
    char **ids = scratch(COUNT, sizeof *ids);
    spkv_voiceprint **voiceprints = scratch(COUNT, sizeof(spkv_voiceprint *));
    uint64_t seed = 1;
    for (int i = 0; i < COUNT; i++) {
        snprintf(ids[i] = scratch(256, 1), 256, "%s%0*d", i % 3 ? "gone-" : "kept-",
                 (int)uniform(&seed, 5, 200), i);
        voiceprints[i] =
            i % 3 ? card_player : synthetic_voiceprint(form.data, form.size, (uint64_t)i);
    }
    spkv_store *store;
    OK(spkv_store_open, path, SPKV_STORE_CREATE, &store);
    OK(spkv_store_put_batch, store, (const char **)ids, (const spkv_voiceprint **)voiceprints,
       COUNT, NULL, SPKV_PUT_NEW);
    form = saved_voiceprint(card_player);
    const unsigned char *vector = form.data + form.size - 100;
    unsigned char *file;
    size_t size = read_whole(path, &file), gone = 0;
    assert_non_null(memmem(file, size, vector, 16));
    for (int i = 0; i < COUNT; i++) {
        if (i % 3) ids[gone++] = ids[i];
        else spkv_voiceprint_free(voiceprints[i]);
    }
    OK(spkv_store_remove_batch, store, (const char **)ids, gone);
    size = read_whole(path, &file);
    assert_non_null(memmem(file, size, "kept-", 5));
    assert_null(memmem(file, size, "gone-", 5));
    assert_null(memmem(file, size, vector, 16));
    assert_int_not_equal(access(temporary_path("erased.db-journal"), F_OK), 0);
    OK(spkv_store_put, store, ids[0], reader, NULL, SPKV_PUT_NEW);
    assert_true(read_whole(path, &file) <= size);
    spkv_store_free(store);
}

static void files_are_private_and_reading_makes_none(void **state) {
    (void)state;
    const char *path = temporary_path("file:private.db?mode=ro");
    spkv_store *store;
    struct stat status;
    EXPECT(SPKV_ERROR_NOT_FOUND, spkv_store_open, path, SPKV_STORE_EXISTING, &store);
    assert_int_not_equal(stat(path, &status), 0);
    assert_int_equal(chdir(temporary_path("")), 0);
    OK(spkv_store_open, "file:private.db?mode=ro", SPKV_STORE_CREATE, &store);
    assert_ids(store, "");
    OK(spkv_store_put, store, "a", reader, NULL, SPKV_PUT_NEW);
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    spkv_store_free(store);
}

static void assert_refused_untouched(const char *path, spkv_status expected) {
    unsigned char *before, *after;
    size_t size = read_whole(path, &before);
    spkv_store *store;
    EXPECT(expected, spkv_store_open, path, SPKV_STORE_CREATE, &store);
    assert_int_equal(read_whole(path, &after), size);
    assert_memory_equal(before, after, size);
}

static void run_sql(const char *path, const char *sql) {
    sqlite3 *db;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

static void other_files_are_refused_and_left_alone(void **state) {
    (void)state;
    spkv_bytes *text;
    OK(spkv_bytes_create, "x", 1, &text);
    OK(spkv_bytes_save, text, temporary_path("notes.txt"));
    spkv_bytes_free(text);
    assert_refused_untouched(temporary_path("notes.txt"), SPKV_ERROR_DAMAGED);
    run_sql(temporary_path("theirs.db"),
            "PRAGMA journal_mode = WAL; PRAGMA user_version = 1; CREATE TABLE records(a)");
    assert_refused_untouched(temporary_path("theirs.db"), SPKV_ERROR_DAMAGED);
    assert_message("not a libspkv store");
    spkv_store *store;
    OK(spkv_store_open, temporary_path("newer.db"), SPKV_STORE_CREATE, &store);
    OK(spkv_store_put, store, "a", reader, NULL, SPKV_PUT_NEW);
    run_sql(temporary_path("newer.db"), "PRAGMA user_version = 2");
    EXPECT(SPKV_ERROR_NEWER_FORMAT, spkv_store_remove, store, "a");
    spkv_store_free(store);
    assert_refused_untouched(temporary_path("newer.db"), SPKV_ERROR_NEWER_FORMAT);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(ids_are_any_text),
                                       cmocka_unit_test(nothing_is_replaced_silently_or_by_halves),
                                       cmocka_unit_test(models_travel_with_their_voiceprints),
                                       cmocka_unit_test(removal_leaves_no_bytes),
                                       cmocka_unit_test(files_are_private_and_reading_makes_none),
                                       cmocka_unit_test(other_files_are_refused_and_left_alone)};
    return cmocka_run_group_tests(tests, enroll_both, NULL);
}
