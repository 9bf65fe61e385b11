/* Galleries that follow a store. On either back end. */
#include <pthread.h>
#include <stdatomic.h>

#include "places.h"
#include "synthetic.h"

static spkv_session *call;
static saved form;

static int prepare(void **state) {
    enroll_both(state);
    call = hear(NULL, speech(READER, 0));
    form = saved_voiceprint(reader);
    return 0;
}

static spkv_gallery *new_gallery(const spkv_setup *setup) {
    spkv_gallery *gallery;
    OK(spkv_gallery_create, setup, &gallery);
    return gallery;
}

static spkv_gallery_report follow(spkv_gallery *gallery, spkv_store *store) {
    spkv_gallery_report report = {.size = sizeof report};
    OK(spkv_gallery_follow, gallery, store, 0, 1, &report);
    return report;
}

static void assert_report(spkv_gallery_report report, bool reloaded, int put, int removed) {
    assert_int_equal(report.reloaded, reloaded);
    assert_int_equal(report.put, put);
    assert_int_equal(report.removed, removed);
}

static spkv_result best_in(const spkv_gallery *gallery) {
    spkv_result best = {.size = sizeof best};
    OK(spkv_session_identify, call, gallery, &best, 1, &(uint64_t){0});
    return best;
}

/* Their ids are their numbers. */
static void put_strangers(spkv_store *store, size_t first, size_t count) {
    char **ids = scratch(count, sizeof *ids);
    spkv_voiceprint **voiceprints = scratch(count, sizeof(spkv_voiceprint *));
    for (size_t i = 0; i < count; i++) {
        snprintf(ids[i] = scratch(24, 1), 24, "%zu", first + i);
        voiceprints[i] = synthetic_voiceprint(form.data, form.size, first + i);
    }
    OK(spkv_store_put_batch, store, (const char **)ids, (const spkv_voiceprint **)voiceprints,
       count, NULL, SPKV_PUT_NEW);
    for (size_t i = 0; i < count; i++) spkv_voiceprint_free(voiceprints[i]);
}

/* Each member is there once, and scores as their stored voiceprint does. */
static void assert_mirrors(const spkv_gallery *gallery, spkv_store *store, spkv_session *session) {
    uint64_t count;
    OK(spkv_store_count, store, &count);
    assert_int_equal(spkv_gallery_count(gallery), count);
    spkv_result *each = scratch(count + 1, sizeof *each), alone = {.size = sizeof alone};
    spkv_gallery *seen = new_gallery(NULL);
    each->size = sizeof *each;
    OK(spkv_session_verify_each, session, gallery, each, count);
    for (size_t i = 0; i < count; i++) {
        spkv_voiceprint *voiceprint;
        const char *id = spkv_gallery_id(gallery, each[i].index);
        assert_int_equal(each[i].index, spkv_gallery_index(gallery, i));
        OK(spkv_store_get, store, id, &voiceprint, NULL);
        OK(spkv_session_verify_among, session, voiceprint, gallery, &alone);
        assert_close(each[i].score, alone.score, 1e-4);
        assert_close(each[i].llr, alone.llr, 1e-3);
        OK(spkv_gallery_replace, seen, id, voiceprint);
        spkv_voiceprint_free(voiceprint);
    }
    assert_int_equal(spkv_gallery_count(seen), count);
    spkv_gallery_free(seen);
}

static void whoever_is_removed_is_named_no_more(void **state) {
    (void)state;
    const char *place = new_place();
    spkv_store *store = store_at(place), *elsewhere = store_at(place);
    spkv_gallery *gallery = new_gallery(NULL);
    assert_report(follow(gallery, store), true, 0, 0);
    OK(spkv_store_put, elsewhere, "cards", card_player, NULL, SPKV_PUT_NEW);
    OK(spkv_store_put, elsewhere, "reader", reader, NULL, SPKV_PUT_NEW);
    assert_int_equal(follow(gallery, store).put, 2);
    spkv_result before = best_in(gallery);
    assert_int_equal(before.decision, SPKV_ACCEPT);
    assert_report(follow(gallery, store), false, 0, 0);
    OK(spkv_store_update, elsewhere, "reader", reader, reader);
    assert_report(follow(gallery, store), false, 1, 0);
    assert_string_equal(spkv_gallery_id(gallery, before.index), "reader");

    /* The newcomer takes the same slot in the store, and the same seat in the gallery. */
    OK(spkv_store_remove, elsewhere, "reader");
    OK(spkv_store_put, elsewhere, "player", card_player, NULL, SPKV_PUT_NEW);
    assert_report(follow(gallery, store), false, 1, 1);
    assert_null(spkv_gallery_id(gallery, before.index));
    assert_int_not_equal(best_in(gallery).decision, SPKV_ACCEPT);
    assert_mirrors(gallery, store, call);
    EXPECT(SPKV_ERROR_STATE, spkv_gallery_add, gallery, "reader", reader);
    EXPECT(SPKV_ERROR_STATE, spkv_gallery_add_store, gallery, store);
    spkv_gallery_free(gallery);
    spkv_store_free(store);
    spkv_store_free(elsewhere);
}

static void it_mirrors_any_run_of_changes(void **state) {
    (void)state;
    spkv_store *store = store_at(new_place());
    spkv_gallery *gallery = new_gallery(NULL);
    spkv_voiceprint *adapted;
    OK(spkv_session_adapt, call, reader, &adapted);
    put_strangers(store, 0, 20);
    follow(gallery, store);
    uint64_t seed = 1;
    for (uint64_t step = 0; step < 200; step++) {
        char id[128];
        int number = (int)uniform(&seed, 0, 40), action = (int)uniform(&seed, 0, 3);
        snprintf(id, sizeof id, "%0*d", number < 30 ? 1 : 100, number);
        spkv_voiceprint *fresh = synthetic_voiceprint(form.data, form.size, 100 + step);
        if (action)
            OK(spkv_store_put, store, id, action == 1 ? fresh : adapted, NULL, SPKV_PUT_REPLACE);
        else spkv_store_remove(store, id, NULL);
        spkv_voiceprint_free(fresh);
        if (uniform(&seed, 0, 1) < 0.85) continue;
        assert_false(follow(gallery, store).reloaded);
        assert_mirrors(gallery, store, call);
    }
    spkv_voiceprint_free(adapted);
    spkv_gallery_free(gallery);
    spkv_store_free(store);
}

static void it_loads_afresh_when_the_log_cannot_tell(void **state) {
    (void)state;
    const char *place = new_place();
    spkv_store *first = store_at(new_place()), *second = store_at(place);
    spkv_gallery *gallery = new_gallery(NULL);
    put_strangers(first, 0, 3);
    put_strangers(second, 3, 2);
    follow(gallery, first);
    uint64_t index = spkv_gallery_index(gallery, 0);
    /* As after a restored backup: the same revision, of another history. */
    assert_report(follow(gallery, second), true, 2, 3);
    assert_null(spkv_gallery_id(gallery, index));
    OK(spkv_store_remove, second, "3");
    OK(spkv_store_put, second, "5", reader, NULL, SPKV_PUT_NEW);
    run_sql(place, on_server() ? "DELETE FROM spkv_changes WHERE revision < 3"
                               : "DELETE FROM changes WHERE revision < 3");
    assert_report(follow(gallery, second), true, 2, 2);
    assert_mirrors(gallery, second, call);
    spkv_gallery_free(gallery);
    spkv_store_free(first);
    spkv_store_free(second);
}

static void it_holds_one_models_speakers(void **state) {
    (void)state;
    const spkv_setup *setup = setup_of(spkv_strategy_find("full-band"), "");
    spkv_voiceprint *other = enroll_speaker(setup, READER);
    spkv_store *store = store_at(new_place());
    spkv_gallery *usual = new_gallery(NULL), *theirs = new_gallery(setup);
    put_strangers(store, 0, 2);
    OK(spkv_store_put, store, "other", other, NULL, SPKV_PUT_NEW);
    assert_int_equal(follow(usual, store).on_other_models, 1);
    assert_int_equal(follow(theirs, store).on_other_models, 2);
    assert_string_equal(spkv_gallery_id(theirs, 0), "other");
    OK(spkv_store_put, store, "0", other, NULL, SPKV_PUT_REPLACE);
    assert_report(follow(usual, store), false, 0, 1);
    assert_report(follow(theirs, store), false, 1, 0);
    spkv_gallery_free(usual);
    spkv_gallery_free(theirs);
    spkv_voiceprint_free(other);
    spkv_store_free(store);
}

static void shares_are_even_and_have_everyone_once(void **state) {
    (void)state;
    enum { COUNT = 5000, SHARES = 4 };
    spkv_store *store = store_at(new_place());
    spkv_gallery *galleries[SHARES];
    int *times = scratch(COUNT, sizeof *times);
    put_strangers(store, 0, COUNT - 100);
    for (uint32_t i = 0; i < SHARES; i++)
        OK(spkv_gallery_follow, galleries[i] = new_gallery(NULL), store, i, SHARES, NULL);
    put_strangers(store, COUNT - 100, 100);
    for (uint32_t i = 0; i < SHARES; i++) {
        OK(spkv_gallery_follow, galleries[i], store, i, SHARES, NULL);
        uint64_t count = spkv_gallery_count(galleries[i]);
        assert_close((double)count * SHARES / COUNT, 1, 0.1);
        for (uint64_t n = 0; n < count; n++)
            times[strtol(spkv_gallery_id(galleries[i], n), NULL, 10)]++;
    }
    for (int i = 0; i < COUNT; i++) assert_int_equal(times[i], 1);
    EXPECT(SPKV_ERROR_ARGUMENT, spkv_gallery_follow, galleries[0], store, SHARES, SHARES, NULL);
    assert_int_equal(follow(galleries[0], store).put, COUNT);
    for (int i = 0; i < SHARES; i++) spkv_gallery_free(galleries[i]);
    spkv_store_free(store);
}

static void notes_follow_a_new_calibration(void **state) {
    (void)state;
    enum { COUNT = 1100 };
    unsigned char *data;
    size_t size = read_whole("released/1.0/embedding.calibration", &data);
    spkv_calibration *calibration;
    OK(spkv_calibration_from_bytes, data, size, &calibration);
    spkv_setup setup = {.size = sizeof setup, .calibration = calibration};
    spkv_session *session = hear(&setup, speech(READER, 0));
    spkv_store *store = store_at(new_place());
    spkv_gallery *watcher = new_gallery(NULL);
    put_strangers(store, 0, COUNT);
    follow(watcher, store);
    /* The notes are written again only for the store's own calibration, and only once. */
    for (int round = 0; round < 3; round++) {
        if (round == 1) OK(spkv_store_put_calibration, store, calibration);
        spkv_gallery *gallery = new_gallery(&setup);
        follow(gallery, store);
        assert_mirrors(gallery, store, session);
        assert_int_equal(follow(watcher, store).put, round == 1 ? COUNT : 0);
        spkv_gallery_free(gallery);
    }
    assert_mirrors(watcher, store, call);
    spkv_gallery_free(watcher);
    spkv_session_free(session);
    spkv_calibration_free(calibration);
    spkv_store_free(store);
}

static atomic_bool stopping;
static atomic_int named, misnamed;

/* Whoever has the reader's voice has an id that starts with r. */
static void *keep_searching(void *shared) {
    void **arguments = shared;
    while (!stopping) {
        char id[1025];
        spkv_result best = {.size = sizeof best};
        if (spkv_session_identify(arguments[1], arguments[0], &best, 1, &(uint64_t){0}, NULL))
            misnamed++;
        usleep(200);
        if (best.decision != SPKV_ACCEPT ||
            spkv_gallery_copy_id(arguments[0], best.index, id, sizeof id, NULL) != SPKV_OK)
            continue;
        atomic_fetch_add(*id == 'r' ? &named : &misnamed, 1);
    }
    return NULL;
}

static void searches_beside_updates_never_get_a_wrong_name(void **state) {
    (void)state;
    enum { THREADS = 2 };
    spkv_store *store = store_at(new_place());
    spkv_gallery *gallery = new_gallery(NULL);
    OK(spkv_store_put, store, "first", card_player, NULL, SPKV_PUT_NEW);
    follow(gallery, store);
    pthread_t threads[THREADS];
    void *arguments[THREADS][2];
    for (int i = 0; i < THREADS; i++) {
        arguments[i][0] = gallery;
        arguments[i][1] = hear(NULL, speech(READER, 0));
        assert_int_equal(pthread_create(&threads[i], NULL, keep_searching, arguments[i]), 0);
    }
    for (int step = 0; step < 100 || (named < 20 && step < 10000); step++) {
        if (step) OK(spkv_store_remove, store, step % 2 ? "reader" : "player");
        OK(spkv_store_put, store, step % 2 ? "player" : "reader", step % 2 ? card_player : reader,
           NULL, SPKV_PUT_NEW);
        follow(gallery, store);
    }
    stopping = true;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        spkv_session_free(arguments[i][1]);
    }
    assert_true(named >= 20 && misnamed == 0);
    spkv_gallery_free(gallery);
    spkv_store_free(store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whoever_is_removed_is_named_no_more),
        cmocka_unit_test(it_mirrors_any_run_of_changes),
        cmocka_unit_test(it_loads_afresh_when_the_log_cannot_tell),
        cmocka_unit_test(it_holds_one_models_speakers),
        cmocka_unit_test(shares_are_even_and_have_everyone_once),
        cmocka_unit_test(notes_follow_a_new_calibration),
        cmocka_unit_test(searches_beside_updates_never_get_a_wrong_name)};
    return cmocka_run_group_tests(tests, prepare, NULL);
}
