/* One flipped bit costs one speaker at most, and never yields a wrong name. On either back end. */
#include "places.h"

/* With its first bit flipped, this id starts with a NUL. */
#define VICTIM "@lice"

static const char *place;
static spkv_store *store;

static int fill(void **state) {
    (void)state;
    store = store_at(place = new_place());
    OK(spkv_store_put, store, "before", card_player, NULL, SPKV_PUT_NEW);
    OK(spkv_store_put, store, VICTIM, reader, NULL, SPKV_PUT_NEW);
    OK(spkv_store_put, store, "later", card_player, NULL, SPKV_PUT_NEW);
    return 0;
}

static int release(void **state) {
    (void)state;
    spkv_store_free(store);
    return 0;
}

/* Counting from the start of the victim's id. */
static void flip_in_file(const char *id, size_t offset, int bit) {
    unsigned char *file;
    char start[32];
    int length = snprintf(start, sizeof start, "%s%cSPKV", id, 0);
    spkv_store_free(store);
    size_t size = read_whole(place, &file);
    unsigned char *record = memmem(file, size, start, (size_t)length);
    assert_non_null(record);
    record[offset] ^= (unsigned char)(1 << bit);
    write_whole(place, file, size);
    store = store_at(place);
}

typedef enum { ID, VOICEPRINT, NOTE } part;

static void flip(part in, size_t offset, int bit) {
    const char *column = in == ID ? "id" : in == VOICEPRINT ? "voiceprint" : "note";
    const size_t starts[] = {0, sizeof VICTIM, sizeof VICTIM + saved_voiceprint(reader).size + 4};
    char sql[256];
    snprintf(sql, sizeof sql,
             "UPDATE spkv_speakers SET %s = set_byte(%s, %zu, get_byte(%s, %zu) # %d)"
             " WHERE id = '" VICTIM "'",
             column, column, offset, column, offset, 1 << bit);
    if (on_server()) run_sql(place, sql);
    else flip_in_file(VICTIM, starts[in] + offset, bit);
}

typedef struct {
    char sound[256], damaged[256];
} verdicts;

static int32_t sort_speaker(void *shared, const spkv_speaker_info *speaker) {
    verdicts *found = shared;
    if (!speaker->damage) return append_id(found->sound, speaker->id);
    assert_true(!*found->damaged && strstr(speaker->damage, speaker->id));
    snprintf(found->damaged, sizeof found->damaged, "%s", speaker->id);
    return 0;
}

static verdicts survey(void) {
    verdicts found = {0};
    OK(spkv_store_survey, store, 0, sort_speaker, &found);
    return found;
}

/* Returns the name that the victim goes by. */
static const char *assert_only_the_victim_is_lost(void) {
    static verdicts found;
    spkv_bytes *bytes;
    spkv_gallery *gallery;
    found = survey();
    assert_string_equal(found.sound, "before|later|");
    assert_true(strcmp(found.damaged, VICTIM) == 0 || strncmp(found.damaged, "damaged#", 8) == 0);
    EXPECT(SPKV_ERROR_DAMAGED, spkv_store_get, store, VICTIM, &(spkv_voiceprint *){0}, NULL);
    assert_message(VICTIM);
    EXPECT(SPKV_ERROR_DAMAGED, spkv_store_export, store, NULL, 0, &bytes);
    assert_message(found.damaged);
    OK(spkv_store_export, store, ((const char *[]){"before", "later"}), 2, &bytes);
    spkv_bytes_free(bytes);
    /* A sound note still finds the victim, under the right name. */
    spkv_gallery_report report = {.size = sizeof report};
    OK(spkv_gallery_create, NULL, &gallery);
    OK(spkv_gallery_follow, gallery, store, 0, 1, &report);
    assert_true(report.put + report.damaged == 3 && report.damaged <= 1);
    for (uint64_t i = 0; i < report.put; i++) {
        char id[2048] = "|";
        append_id(id, spkv_gallery_id(gallery, i));
        assert_non_null(
            strstr(report.damaged ? "|before|later|" : "|before|later|" VICTIM "|", id));
    }
    spkv_gallery_free(gallery);
    OK(spkv_gallery_create, NULL, &gallery);
    EXPECT(report.damaged ? SPKV_ERROR_DAMAGED : SPKV_OK, spkv_gallery_add_store, gallery, store);
    assert_message(found.damaged);
    spkv_gallery_free(gallery);
    return found.damaged;
}

static void remove_and_enrol_again(const char *name) {
    uint64_t count;
    OK(spkv_store_remove, store, name);
    assert_ids(store, "before|later|");
    OK(spkv_store_count, store, &count);
    assert_int_equal(count, 2);
    OK(spkv_store_put, store, VICTIM, reader, NULL, SPKV_PUT_NEW);
}

static void a_damaged_id_is_removed_by_either_name(void **state) {
    (void)state;
    /* In a file, the id's NUL can be hit too. */
    for (size_t offset = 0; offset < strlen(VICTIM) + !on_server(); offset++)
        for (int bit = on_server() ? 5 : 0; bit < 8; bit++) {
            flip(ID, offset, bit);
            const char *stand_in = assert_only_the_victim_is_lost();
            assert_string_not_equal(stand_in, VICTIM);
            remove_and_enrol_again(bit % 2 ? VICTIM : stand_in);
        }
    flip(ID, 1, 0);
    EXPECT(SPKV_ERROR_NOT_FOUND, spkv_store_get, store, "@mice", &(spkv_voiceprint *){0}, NULL);
    OK(spkv_store_put, store, VICTIM, reader, NULL, SPKV_PUT_REPLACE);
    assert_ids(store, VICTIM "|before|later|");
    EXPECT(SPKV_ERROR_NOT_FOUND, spkv_store_remove, store, "damaged#1");
}

static void a_damaged_voiceprint_is_named(void **state) {
    (void)state;
    size_t size = saved_voiceprint(reader).size;
    /* The magic, the version, two bytes of the size, the model, the payload and the checksum. */
    const size_t offsets[] = {0, 8, 16, 22, 24, size - 50, size - 1};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        flip(VOICEPRINT, offsets[i], 2);
        assert_string_equal(assert_only_the_victim_is_lost(), VICTIM);
        remove_and_enrol_again(VICTIM);
    }
}

static void a_damaged_note_costs_nobody(void **state) {
    (void)state;
    flip(NOTE, 10, 0);
    assert_string_equal(survey().sound, VICTIM "|before|later|");
    assert_holds(store, VICTIM, reader);
    spkv_gallery *gallery;
    OK(spkv_gallery_create, NULL, &gallery);
    OK(spkv_gallery_add_store, gallery, store);
    assert_int_equal(spkv_gallery_count(gallery), 3);
    spkv_gallery_free(gallery);
}

static void a_damaged_id_shows_in_a_store_of_the_first_release(void **state) {
    (void)state;
    spkv_store_free(store);
    copy_released_store(place);
    store = NULL;
    flip_in_file("reader", 5, 0);
    assert_non_null(strstr(survey().damaged, "damaged#"));
    OK(spkv_store_remove, store, "reader");
    assert_string_equal(survey().damaged, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_damaged_id_is_removed_by_either_name, fill, release),
        cmocka_unit_test_setup_teardown(a_damaged_voiceprint_is_named, fill, release),
        cmocka_unit_test_setup_teardown(a_damaged_note_costs_nobody, fill, release),
        cmocka_unit_test_setup_teardown(a_damaged_id_shows_in_a_store_of_the_first_release, fill,
                                        release)};
    /* No server has a store of that release. */
    if (on_server()) cmocka_set_skip_filter("*first_release");
    return cmocka_run_group_tests(tests, enroll_both, free_both);
}
