/* Identification and score matrices. */
#include "support.h"
#include "synthetic.h"

static void add_strangers(spkv_gallery *gallery, const spkv_voiceprint *like, size_t count) {
    saved form = saved_voiceprint(like);
    for (size_t i = 0; i < count; i++) {
        spkv_voiceprint *stranger =
            synthetic_voiceprint(form.data, form.size, spkv_gallery_count(gallery));
        OK(spkv_gallery_add, gallery, "stranger", stranger);
        spkv_voiceprint_free(stranger);
    }
}

static spkv_result best_match(spkv_session *session, const spkv_gallery *gallery) {
    spkv_result best = {.size = sizeof best};
    uint64_t count;
    OK(spkv_session_identify, session, gallery, &best, 1, &count);
    assert_int_equal(count, 1);
    return best;
}

static void every_strategy_names_the_speaker_or_says_unknown(void **state) {
    (void)state;
    const spkv_strategy *strategy;
    EACH_STRATEGY (strategy) {
        const spkv_setup *setup = setup_of(strategy, "");
        spkv_voiceprint *voiceprints[2] = {enroll_speaker(setup, CARD_PLAYER),
                                           enroll_speaker(setup, READER)};
        /* Among two, only an enrolled take is evidence enough for every mixture. */
        sound clip = speech(READER, strategy->embed ? 3 : 1);
        spkv_session *session = hear(setup, clip);
        spkv_gallery *gallery;
        spkv_result each[2] = {{.size = sizeof *each}};
        uint64_t count;
        OK(spkv_gallery_create, setup, &gallery);
        EXPECT(SPKV_ERROR_NOT_FOUND, spkv_session_identify, session, gallery, each, 2, &count);
        OK(spkv_gallery_add, gallery, "card player", voiceprints[0]);
        assert_int_not_equal(best_match(session, gallery).decision, SPKV_ACCEPT);
        OK(spkv_gallery_add, gallery, "reader", voiceprints[1]);
        assert_int_equal(best_match(session, gallery).decision, SPKV_ACCEPT);
        assert_string_equal(spkv_gallery_id(gallery, best_match(session, gallery).index), "reader");
        OK(spkv_session_verify_each, session, gallery, each, 2);
        for (int i = 0; i < 2; i++) {
            spkv_result alone = verify_sound(setup, voiceprints[i], clip);
            assert_int_equal(each[i].decision, alone.decision);
            assert_close(each[i].score, alone.score, 1e-5);
            assert_close(each[i].llr, alone.llr, 1e-4);
            spkv_voiceprint_free(voiceprints[i]);
        }
        spkv_session_free(session);
        spkv_gallery_free(gallery);
    }
}

static int falling(const void *a, const void *b) {
    double x = ((const spkv_result *)a)->score, y = ((const spkv_result *)b)->score;
    return (x < y) - (x > y);
}

static void the_ranking_is_that_of_all_scores(void **state) {
    (void)state;
    enum { COUNT = 2500 };
    /* As a program built against a later header would lay them out. */
    struct {
        spkv_result result;
        double added;
    } *best = scratch(COUNT + 5, sizeof *best);
    spkv_result *all = scratch(COUNT, sizeof *all);
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    spkv_session *session = hear(NULL, speech(READER, 3));
    spkv_gallery *gallery;
    OK(spkv_gallery_create, NULL, &gallery);
    add_strangers(gallery, reader, COUNT);
    all->size = sizeof *all;
    OK(spkv_session_verify_each, session, gallery, all, COUNT);
    qsort(all, COUNT, sizeof *all, falling);
    const uint64_t wanted[] = {1, 2, 7, 100, COUNT + 5};
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        uint64_t count;
        best->result.size = sizeof *best;
        OK(spkv_session_identify, session, gallery, &best->result, wanted[i], &count);
        assert_int_equal(count, wanted[i] < COUNT ? wanted[i] : COUNT);
        for (size_t n = 0; n < count; n++) {
            assert_close(best[n].result.score, all[n].score, 0);
            assert_close(best[n].added, 0, 0);
        }
        assert_int_equal(best->result.index, all->index);
    }
    spkv_session_free(session);
    spkv_gallery_free(gallery);
    spkv_voiceprint_free(reader);
}

static void a_gallery_of_any_size_gets_a_decision(void **state) {
    (void)state;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    spkv_session *session = hear(NULL, speech(READER, 0)),
                 *stranger = hear(NULL, speech(CARD_PLAYER, 3));
    spkv_gallery *gallery;
    OK(spkv_gallery_create, NULL, &gallery);
    OK(spkv_gallery_add, gallery, "reader", reader);
    OK(spkv_gallery_add, gallery, "twin", reader);
    for (size_t size = 5; size <= 5000; size *= 10) {
        add_strangers(gallery, reader, size - spkv_gallery_count(gallery));
        spkv_result best[2] = {{.size = sizeof *best}};
        uint64_t count;
        OK(spkv_session_identify, session, gallery, best, 2, &count);
        assert_true(best[0].decision == SPKV_ACCEPT && best[0].index == 0);
        assert_int_equal(best[1].decision, SPKV_REJECT);
        assert_int_not_equal(best_match(stranger, gallery).decision, SPKV_ACCEPT);
    }
    spkv_session_free(stranger);
    spkv_session_free(session);
    spkv_gallery_free(gallery);
    spkv_voiceprint_free(reader);
}

static void members_can_be_replaced_and_removed(void **state) {
    (void)state;
    const char *strategies[] = {"embedding", "full-band"};
    for (size_t i = 0; i < COUNT_OF(strategies); i++) {
        const spkv_setup *setup = setup_of(spkv_strategy_find(strategies[i]), "");
        spkv_voiceprint *reader = enroll_speaker(setup, READER),
                        *player = enroll_speaker(setup, CARD_PLAYER);
        spkv_session *session = hear(setup, speech(READER, 3));
        spkv_gallery *gallery;
        OK(spkv_gallery_create, setup, &gallery);
        const char *ids[] = {"gone", "twice", "twice", "stays", "twice"};
        for (size_t n = 0; n < COUNT_OF(ids); n++) OK(spkv_gallery_add, gallery, ids[n], player);
        OK(spkv_gallery_remove, gallery, spkv_gallery_id(gallery, 0));
        EXPECT(SPKV_ERROR_NOT_FOUND, spkv_gallery_remove, gallery, "gone");
        OK(spkv_gallery_replace, gallery, "twice", reader);
        assert_int_equal(spkv_gallery_count(gallery), 2);
        spkv_result best = best_match(session, gallery);
        assert_close(best.score, verify_sound(setup, reader, speech(READER, 3)).score, 1e-5);
        assert_string_equal(spkv_gallery_id(gallery, best.index), "twice");
        OK(spkv_gallery_remove, gallery, "twice");
        OK(spkv_gallery_replace, gallery, "new", player);
        assert_int_not_equal(best_match(session, gallery).decision, SPKV_ACCEPT);
        assert_null(spkv_gallery_id(gallery, best.index));
        assert_string_equal(spkv_gallery_id(gallery, 3), "stays");
        assert_string_equal(spkv_gallery_id(gallery, spkv_gallery_index(gallery, 1)), "new");
        spkv_voiceprint_free(reader);
        spkv_voiceprint_free(player);
        spkv_session_free(session);
        spkv_gallery_free(gallery);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_strategy_names_the_speaker_or_says_unknown),
        cmocka_unit_test(members_can_be_replaced_and_removed),
        cmocka_unit_test(the_ranking_is_that_of_all_scores),
        cmocka_unit_test(a_gallery_of_any_size_gets_a_decision)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
