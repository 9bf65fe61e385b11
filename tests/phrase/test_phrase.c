/* Pass phrases, through the public calls. The test speech says nothing twice, so each saying here
 * is one recording at another pace and in other hiss; bench.py measures real repetitions. */
#include "checksum.h"
#include "support.h"

#define EXPECT_RESULT(result, wanted_decision, wanted_reason)                                      \
    do {                                                                                           \
        spkv_result got_ = (result);                                                               \
        assert_string_equal(spkv_reason_name(got_.reason), wanted_reason);                         \
        assert_string_equal(spkv_decision_name(got_.decision), wanted_decision);                   \
    } while (0)

static sound part(sound clip, double from, double to) {
    size_t first = (size_t)(from * clip.rate), end = (size_t)(to * clip.rate);
    return (sound){clip.samples + first, (end < clip.count ? end : clip.count) - first, clip.rate};
}

static sound said(sound clip, int saying) {
    static const uint32_t paces[] = {16000, 15800, 16200, 16100};
    sound paced = resampled(clip, paces[saying % COUNT_OF(paces)]);
    return with_hiss((sound){paced.samples, paced.count, 16000}, 0.002F, (uint64_t)saying);
}

static sound backwards(sound clip) {
    sound copy = scaled(clip, 1, 0);
    for (size_t i = 0; i < clip.count; i++) copy.samples[i] = clip.samples[clip.count - 1 - i];
    return copy;
}

/* "He was not an ill disposed young man", and "he might even have been made amiable himself". */
static sound phrase(void) { return speech(READER, 1); }
static sound other_words(void) { return speech(READER, 4); }

static sound amid_words(sound clip) {
    return joined(joined(part(other_words(), 0, 1.2), clip), part(speech(READER, 2), 0, 1.2));
}

static const spkv_setup *with_phrase(const spkv_strategy *strategy) {
    return setup_of(strategy, "phrase=1");
}

static spkv_enrollment *begin(const spkv_setup *setup) {
    spkv_enrollment *enrollment;
    OK(spkv_enrollment_create, setup, NULL, &enrollment);
    return enrollment;
}

static spkv_status add(spkv_enrollment *enrollment, const spkv_setup *setup, sound take) {
    spkv_session *session = hear(setup, take);
    spkv_status status = spkv_enrollment_add_session(enrollment, session, &test_error);
    spkv_session_free(session);
    return status;
}

#define ADD(expected, ...) check_status(add(__VA_ARGS__), expected, __FILE__, __LINE__)

static spkv_voiceprint *finish(spkv_enrollment *enrollment) {
    spkv_voiceprint *voiceprint;
    OK(spkv_enrollment_finish, enrollment, &voiceprint);
    spkv_enrollment_free(enrollment);
    return voiceprint;
}

static spkv_voiceprint *enroll_as(const spkv_setup *setup, sound words) {
    spkv_enrollment *enrollment = begin(setup);
    for (int i = 0; i < 3; i++) ADD(SPKV_OK, enrollment, setup, said(words, i));
    return finish(enrollment);
}

static spkv_voiceprint *owner;

static int enroll_owner(void **state) {
    (void)state;
    owner = enroll_as(with_phrase(NULL), phrase());
    return 0;
}

static int forget_owner(void **state) {
    (void)state;
    spkv_voiceprint_free(owner);
    return 0;
}

static void assert_checks_words(const spkv_setup *setup, const spkv_voiceprint *voiceprint) {
    assert_int_not_equal(verify_sound(setup, voiceprint, said(phrase(), 3)).reason,
                         SPKV_REASON_WRONG_PHRASE);
    EXPECT_RESULT(verify_sound(setup, voiceprint, other_words()), "reject", "wrong-phrase");
}

static void every_strategy_checks_the_words_whatever_the_setup_says(void **state) {
    (void)state;
    const spkv_strategy *strategy;
    EACH_STRATEGY (strategy) {
        spkv_voiceprint *voiceprint = enroll_as(with_phrase(strategy), phrase());
        const spkv_setup *plain = setup_of(strategy, "");
        assert_checks_words(plain, voiceprint);
        EXPECT_RESULT(verify_sound(plain, voiceprint, said(phrase(), 3)), "accept", "none");
        EXPECT_RESULT(verify_sound(plain, voiceprint, backwards(phrase())), "reject",
                      "wrong-phrase");
        spkv_voiceprint_free(voiceprint);
    }
}

static void converted_networks_check_the_words(void **state) {
    (void)state;
    static const char *const paths[] = {"network/samples/campplus.model",
                                        "network/samples/ecapa.model"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        unsigned char *data;
        size_t size = read_whole(paths[i], &data);
        spkv_model *model;
        OK(spkv_model_from_bytes, data, size, &model);
        spkv_setup setup = {sizeof setup, NULL, model, NULL,
                            options_of("phrase=1 model-calibration=0")};
        spkv_voiceprint *voiceprint = enroll_as(&setup, phrase());
        assert_checks_words(&setup, voiceprint);
        spkv_voiceprint_free(voiceprint);
        spkv_model_free(model);
    }
}

static void the_right_words_do_not_let_another_voice_in(void **state) {
    (void)state;
    sound higher = resampled(phrase(), 13500);
    higher.rate = 16000;
    assert_int_not_equal(verify_sound(NULL, owner, higher).decision, SPKV_ACCEPT);
}

static void every_part_of_the_phrase_is_needed_in_its_order(void **state) {
    (void)state;
    sound start = part(phrase(), 0, 1.3), rest = part(phrase(), 1.3, 9);
    sound changed = joined(joined(start, part(other_words(), 1, 1.6)), part(phrase(), 1.9, 9));
    const sound wrong[] = {start, rest, joined(rest, start), changed};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        EXPECT_RESULT(verify_sound(NULL, owner, wrong[i]), "reject", "wrong-phrase");
}

static void what_surrounds_the_phrase_does_not_matter(void **state) {
    (void)state;
    sound quiet = with_hiss(silence(3), 0.002F, 1), cough = with_hiss(silence(0.2), 0.3F, 2);
    sound right = said(phrase(), 3);
    const sound attempts[] = {joined(joined(quiet, right), quiet),
                              joined(cough, right),
                              amid_words(right),
                              joined(speech(READER, 0), right),
                              joined(joined(part(right, 0, 1.1), quiet), part(right, 1.1, 9)),
                              scaled(right, 0.02F, 0),
                              resampled(right, 48000)};
    for (size_t i = 0; i < COUNT_OF(attempts); i++)
        EXPECT_RESULT(verify_sound(NULL, owner, attempts[i]), "accept", "none");
}

static void the_voice_is_that_of_the_phrase_and_not_of_what_surrounds_it(void **state) {
    (void)state;
    sound higher = resampled(phrase(), 14500);
    higher.rate = 16000;
    spkv_result alone = verify_sound(NULL, owner, higher);
    spkv_result helped = verify_sound(NULL, owner, joined(speech(READER, 0), higher));
    assert_int_not_equal(helped.reason, SPKV_REASON_WRONG_PHRASE);
    assert_close(helped.raw_score, alone.raw_score, 0.1);
}

/* Returns the second at which a running result first accepts, or infinity. */
static double accepted_at(const spkv_voiceprint *voiceprint, sound clip, spkv_result *final) {
    enum { CHUNK = 1600 };
    spkv_session *session;
    spkv_audio_format format = format_of(clip);
    OK(spkv_session_create, NULL, &format, &session);
    double first = INFINITY;
    for (size_t fed = 0; fed < clip.count; fed += CHUNK) {
        spkv_result result = {.size = sizeof result};
        OK(spkv_session_feed, session, clip.samples + fed,
           clip.count - fed < CHUNK ? clip.count - fed : CHUNK);
        OK(spkv_session_verify, session, voiceprint, &result);
        assert_int_not_equal(result.decision, SPKV_REJECT);
        if (result.decision == SPKV_ACCEPT) first = fmin(first, (double)(fed + CHUNK) / clip.rate);
    }
    OK(spkv_session_finish, session);
    OK(spkv_session_verify, session, voiceprint, final);
    spkv_session_free(session);
    return first;
}

static void a_stream_accepts_when_the_phrase_ends_and_not_before(void **state) {
    (void)state;
    sound lead = part(speech(READER, 2), 0, 1), clip = joined(lead, said(phrase(), 3));
    double end = (double)clip.count / clip.rate;
    clip = joined(clip, other_words());
    spkv_result final = {.size = sizeof final};
    assert_close(accepted_at(owner, clip, &final), end + 0.1, 0.5);
    assert_true(final.llr == verify_sound(NULL, owner, clip).llr);
    assert_true(isinf(accepted_at(owner, other_words(), &final)));
    EXPECT_RESULT(final, "reject", "wrong-phrase");
}

static void a_word_is_accepted_before_the_first_checkpoint(void **state) {
    (void)state;
    sound word = part(phrase(), 1.5, 2.1);
    spkv_voiceprint *voiceprint = enroll_as(with_phrase(NULL), word);
    spkv_result final = {.size = sizeof final};
    sound clip = joined(said(word, 3), with_hiss(silence(2), 0.002F, 1));
    assert_true(accepted_at(voiceprint, clip, &final) <= 1.2);
    spkv_voiceprint_free(voiceprint);
}

static void a_session_forgets_the_phrase(void **state) {
    (void)state;
    spkv_result result = {.size = sizeof result};
    spkv_session *session = hear(NULL, phrase());
    OK(spkv_session_verify, session, owner, &result);
    OK(spkv_session_reset, session);
    OK(spkv_session_feed, session, backwards(phrase()).samples, phrase().count);
    OK(spkv_session_finish, session);
    OK(spkv_session_verify, session, owner, &result);
    spkv_session_free(session);
    EXPECT_RESULT(result, "reject", "wrong-phrase");
    EXPECT_RESULT(verify_sound(setup_of(NULL, "window=2"), owner, joined(phrase(), other_words())),
                  "reject", "wrong-phrase");
    EXPECT_RESULT(verify_sound(setup_of(NULL, "window=4"), owner, joined(other_words(), phrase())),
                  "accept", "none");
}

static void a_take_of_other_words_is_refused_and_leaves_no_trace(void **state) {
    (void)state;
    const spkv_setup *setup = with_phrase(NULL);
    spkv_enrollment *enrollment = begin(setup);
    spkv_enrollment_progress progress = {.size = sizeof progress};
    spkv_voiceprint *voiceprint;
    for (int i = 0; i < 3; i++) {
        if (i) EXPECT(SPKV_ERROR_TOO_LITTLE, spkv_enrollment_finish, enrollment, &voiceprint);
        if (i) assert_message("needs 3 takes");
        ADD(SPKV_OK, enrollment, setup, said(phrase(), i));
        ADD(SPKV_ERROR_TOO_LITTLE, enrollment, setup, other_words());
        assert_message("not the same phrase");
        OK(spkv_enrollment_report, enrollment, &progress);
        assert_int_equal(progress.reason, SPKV_REASON_WRONG_PHRASE);
        assert_int_equal(progress.percent, 100 * (i + 1) / 3);
    }
    voiceprint = finish(enrollment);
    assert_same_voiceprint(voiceprint, owner);
    spkv_voiceprint_free(voiceprint);
}

static void any_take_may_have_other_words_but_none_may_break_off(void **state) {
    (void)state;
    const spkv_setup *setup = with_phrase(NULL);
    for (int odd = 0; odd < 3; odd++) {
        spkv_enrollment *padded = begin(setup), *broken = begin(setup);
        for (int i = 0; i < 3; i++) {
            sound take = said(phrase(), i);
            ADD(SPKV_OK, padded, setup,
                i == odd ? joined(part(other_words(), 0, 1.2), take) : take);
            ADD(i < 2 ? SPKV_OK : SPKV_ERROR_TOO_LITTLE, broken, setup,
                i == odd ? part(take, 0, 1.3) : take);
        }
        assert_message("only a part");
        spkv_enrollment_free(broken);
        spkv_voiceprint *voiceprint = finish(padded);
        EXPECT_RESULT(verify_sound(NULL, voiceprint, said(phrase(), 3)), "accept", "none");
        spkv_voiceprint_free(voiceprint);
    }
}

static void the_longest_phrase_adds_4_kb_and_a_longer_one_is_refused(void **state) {
    (void)state;
    const spkv_setup *setup = with_phrase(NULL);
    sound longest = speech(READER, 2);
    spkv_voiceprint *with = enroll_as(setup, longest), *without = enroll_as(NULL, longest);
    assert_in_range(saved_voiceprint(with).size - saved_voiceprint(without).size, 3400, 4096);
    EXPECT_RESULT(verify_sound(NULL, with, said(longest, 3)), "accept", "none");
    spkv_voiceprint_free(with);
    spkv_voiceprint_free(without);
    spkv_enrollment *enrollment = begin(setup);
    ADD(SPKV_ERROR_TOO_LITTLE, enrollment, setup, speech(READER, 0));
    assert_message("at most 5 s");
    spkv_enrollment_free(enrollment);
}

static void a_mixture_says_when_it_needs_the_option_to_verify(void **state) {
    (void)state;
    const spkv_strategy *strategy = spkv_strategy_find("full-band");
    sound longest = speech(READER, 2);
    spkv_voiceprint *voiceprint = enroll_as(with_phrase(strategy), longest);
    EXPECT_RESULT(verify_sound(with_phrase(strategy), voiceprint, said(longest, 3)), "accept",
                  "none");
    spkv_result result = {.size = sizeof result};
    spkv_session *session = hear(setup_of(strategy, ""), longest);
    EXPECT(SPKV_ERROR_MISMATCH, spkv_session_verify, session, voiceprint, &result);
    assert_message("option 'phrase'");
    spkv_session_free(session);
    spkv_voiceprint_free(voiceprint);
}

static void a_gallery_judges_as_a_claim_does_or_refuses_the_voiceprint(void **state) {
    (void)state;
    spkv_gallery *gallery;
    OK(spkv_gallery_create, NULL, &gallery);
    EXPECT(SPKV_ERROR_MISMATCH, spkv_gallery_add, gallery, "owner", owner);
    assert_message("option 'phrase'");
    spkv_gallery_free(gallery);
    spkv_voiceprint *members[] = {enroll_as(with_phrase(NULL), speech(READER, 2)), owner,
                                  enroll_speaker(NULL, READER)};
    OK(spkv_gallery_create, with_phrase(NULL), &gallery);
    for (size_t i = 0; i < COUNT_OF(members); i++) OK(spkv_gallery_add, gallery, "-", members[i]);
    sound clip = joined(other_words(), said(phrase(), 3));
    spkv_session *session = hear(NULL, clip);
    spkv_result results[COUNT_OF(members)] = {{.size = sizeof *results}};
    OK(spkv_session_verify_each, session, gallery, results, COUNT_OF(results));
    EXPECT_RESULT(results[0], "reject", "wrong-phrase");
    EXPECT_RESULT(results[1], "accept", "none");
    for (size_t i = 0; i < COUNT_OF(members); i++)
        assert_close(results[i].llr, verify_sound(NULL, members[i], clip).llr, 1e-4);
    assert_close(results[1].score, verify_sound(NULL, owner, clip).score, 1e-4);
    uint64_t count;
    OK(spkv_session_identify, session, gallery, results, COUNT_OF(results), &count);
    assert_int_equal(results[0].index, 1);
    assert_int_equal(results[2].index, 0);
    spkv_session_free(session);
    spkv_gallery_free(gallery);
    spkv_voiceprint_free(members[0]);
    spkv_voiceprint_free(members[2]);
}

static void adapting_needs_the_phrase_and_keeps_it(void **state) {
    (void)state;
    spkv_voiceprint *adapted;
    spkv_session *wrong = hear(NULL, other_words()), *right = hear(NULL, said(phrase(), 3));
    EXPECT(SPKV_ERROR_OTHER_VOICE, spkv_session_adapt, wrong, owner, &adapted);
    OK(spkv_session_adapt, right, owner, &adapted);
    assert_checks_words(NULL, adapted);
    spkv_voiceprint_free(adapted);
    spkv_session_free(wrong);
    spkv_session_free(right);
}

static void a_top_up_needs_the_phrase_and_keeps_it(void **state) {
    (void)state;
    const spkv_setup *trusted = setup_of(NULL, "trusted-top-up=1");
    spkv_enrollment *enrollment = begin(trusted);
    OK(spkv_enrollment_resume, enrollment, owner);
    ADD(SPKV_ERROR_TOO_LITTLE, enrollment, trusted, other_words());
    ADD(SPKV_OK, enrollment, trusted, said(phrase(), 4));
    spkv_voiceprint *grown = finish(enrollment), *plain = enroll_speaker(NULL, READER);
    assert_checks_words(NULL, grown);
    enrollment = begin(with_phrase(NULL));
    EXPECT(SPKV_ERROR_MISMATCH, spkv_enrollment_resume, enrollment, plain);
    spkv_enrollment_free(enrollment);
    spkv_voiceprint_free(grown);
    spkv_voiceprint_free(plain);
}

static void a_phrase_moves_to_a_model_with_other_filters(void **state) {
    (void)state;
    const spkv_setup *to = setup_of(spkv_strategy_find("full-band"), "enroll-seconds=1");
    sound clip = said(phrase(), 4);
    spkv_audio_format format = format_of(clip);
    spkv_voiceprint *moved;
    OK(spkv_voiceprint_move, owner, NULL, to, &format, clip.samples, clip.count, &moved);
    assert_checks_words(to, moved);
    spkv_voiceprint_free(moved);
}

static void a_damaged_phrase_is_refused_or_gives_finite_scores(void **state) {
    (void)state;
    spkv_session *session = hear(NULL, said(phrase(), 3));
    int refused = 0, unheard = 0;
    for (size_t first = 32; first < saved_voiceprint(owner).size - 8; first += 4) {
        saved copy = saved_voiceprint(owner);
        size_t left = copy.size - 8 - first, count = first % 64 ? 4 : 640;
        if (first > 512 && count == 4) continue;
        memset(copy.data + first, first % 128 ? 0x80 : 0, count < left ? count : left);
        repair_container(copy.data, copy.size);
        spkv_voiceprint *damaged;
        spkv_result result = {.size = sizeof result};
        spkv_status status = spkv_voiceprint_from_bytes(copy.data, copy.size, &damaged, NULL);
        if (status == SPKV_OK) status = spkv_session_verify(session, damaged, &result, NULL);
        if (result.decision == SPKV_ACCEPT) assert_true(isfinite(result.score));
        refused += status != SPKV_OK;
        unheard += result.reason == SPKV_REASON_WRONG_PHRASE;
        spkv_voiceprint_free(damaged);
    }
    assert_true(refused > 0 && unheard > 0);
    spkv_session_free(session);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_strategy_checks_the_words_whatever_the_setup_says),
        cmocka_unit_test(converted_networks_check_the_words),
        cmocka_unit_test(the_right_words_do_not_let_another_voice_in),
        cmocka_unit_test(every_part_of_the_phrase_is_needed_in_its_order),
        cmocka_unit_test(what_surrounds_the_phrase_does_not_matter),
        cmocka_unit_test(the_voice_is_that_of_the_phrase_and_not_of_what_surrounds_it),
        cmocka_unit_test(a_stream_accepts_when_the_phrase_ends_and_not_before),
        cmocka_unit_test(a_word_is_accepted_before_the_first_checkpoint),
        cmocka_unit_test(a_session_forgets_the_phrase),
        cmocka_unit_test(a_take_of_other_words_is_refused_and_leaves_no_trace),
        cmocka_unit_test(any_take_may_have_other_words_but_none_may_break_off),
        cmocka_unit_test(the_longest_phrase_adds_4_kb_and_a_longer_one_is_refused),
        cmocka_unit_test(a_mixture_says_when_it_needs_the_option_to_verify),
        cmocka_unit_test(a_gallery_judges_as_a_claim_does_or_refuses_the_voiceprint),
        cmocka_unit_test(adapting_needs_the_phrase_and_keeps_it),
        cmocka_unit_test(a_top_up_needs_the_phrase_and_keeps_it),
        cmocka_unit_test(a_phrase_moves_to_a_model_with_other_filters),
        cmocka_unit_test(a_damaged_phrase_is_refused_or_gives_finite_scores),
    };
    return cmocka_run_group_tests(tests, enroll_owner, forget_owner);
}
