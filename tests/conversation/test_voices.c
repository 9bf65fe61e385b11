/* One voice in a result: several voices, short stretches, voices to ignore, and following a call.
 */
#include "support.h"

enum { RATE = 16000 };

static sound stretch(sound clip, double from, double to) {
    return (sound){clip.samples + (size_t)(from * RATE), (size_t)((to - from) * RATE), RATE};
}

static double length_of(sound clip) { return (double)clip.count / RATE; }

static sound reader(void) { return joined(speech(READER, 3), speech(READER, 4)); }

static sound other(void) { return joined(distant_stranger(), distant_stranger()); }

static sound dialogue(void) {
    return joined(joined(distant_stranger(), speech(READER, 3)),
                  joined(distant_stranger(), speech(READER, 4)));
}

static spkv_status enroll_sound(const spkv_setup *setup, sound clip, spkv_voiceprint **voiceprint,
                                int32_t *reason) {
    spkv_enrollment *enrollment;
    spkv_audio_format format = format_of(clip);
    spkv_enrollment_progress progress = {.size = sizeof progress};
    OK(spkv_enrollment_create, setup, &format, &enrollment);
    OK(spkv_enrollment_feed, enrollment, clip.samples, clip.count);
    spkv_status status = spkv_enrollment_finish(enrollment, voiceprint, &test_error);
    OK(spkv_enrollment_report, enrollment, &progress);
    if (reason) *reason = progress.reason;
    spkv_enrollment_free(enrollment);
    return status;
}

static spkv_voiceprint *owner, *agent;

static int enroll_both(void **state) {
    (void)state;
    owner = enroll_speaker(NULL, READER);
    return enroll_sound(setup_of(NULL, "enroll-seconds=0"), distant_stranger(), &agent, NULL);
}

static int free_both(void **state) {
    (void)state;
    spkv_voiceprint_free(owner);
    spkv_voiceprint_free(agent);
    return 0;
}

static const spkv_setup *ignoring(spkv_voiceprint *const *voice, const char *settings) {
    spkv_setup *setup = scratch(1, sizeof *setup);
    *setup = *setup_of(NULL, settings);
    setup->ignored = (const spkv_voiceprint *const *)voice;
    setup->ignored_count = 1;
    return setup;
}

static const spkv_result *at(const spkv_result *results, double seconds) {
    return &results[(size_t)(seconds * RATE / PACKET)];
}

static void two_voices_neither_enrol_nor_pass(void **state) {
    (void)state;
    sound much_of_the_owner = joined(joined(reader(), reader()), other());
    sound mixes[] = {joined(reader(), other()), dialogue(), much_of_the_owner};
    for (size_t i = 0; i < COUNT_OF(mixes); i++) {
        spkv_voiceprint *mixed;
        int32_t reason;
        assert_int_equal(enroll_sound(NULL, mixes[i], &mixed, &reason), SPKV_ERROR_TOO_LITTLE);
        assert_message("more than one voice");
        assert_int_equal(reason, SPKV_REASON_SEVERAL_VOICES);
        spkv_result result = verify_sound(NULL, owner, mixes[i]);
        assert_int_equal(result.decision, SPKV_UNDECIDED);
        assert_int_equal(result.reason, SPKV_REASON_SEVERAL_VOICES);
        spkv_session *session = hear(NULL, mixes[i]);
        EXPECT(SPKV_ERROR_TOO_LITTLE, spkv_session_adapt, session, owner, &mixed);
        spkv_session_free(session);
    }
    assert_int_equal(
        verify_sound(setup_of(NULL, "voices=unchecked"), owner, much_of_the_owner).decision,
        SPKV_ACCEPT);
}

static void one_voice_scores_as_if_unchecked(void **state) {
    (void)state;
    sound clips[] = {speech(READER, 4), reader(), distant_stranger()};
    for (size_t i = 0; i < COUNT_OF(clips); i++) {
        spkv_result checked = verify_sound(NULL, owner, clips[i]);
        spkv_result unchecked = verify_sound(setup_of(NULL, "voices=unchecked"), owner, clips[i]);
        assert_memory_equal(&checked, &unchecked, sizeof checked);
    }
}

static void a_prompt_is_left_out(void **state) {
    (void)state;
    sound prompt = stretch(distant_stranger(), 0, 2), prompted = joined(prompt, reader());
    spkv_result result = verify_sound(NULL, owner, prompted);
    assert_int_equal(result.decision, SPKV_ACCEPT);
    assert_close((double)result.first_sample / RATE, length_of(prompt), 0.5);
    spkv_voiceprint *with, *without;
    assert_int_equal(enroll_sound(setup_of(NULL, "voices=unchecked"), prompted, &with, NULL), 0);
    assert_int_equal(enroll_sound(NULL, prompted, &without, NULL), SPKV_OK);
    assert_true(verify_sound(NULL, without, prompt).raw_score <
                verify_sound(NULL, with, prompt).raw_score - 0.05);
    assert_int_equal(verify_sound(NULL, without, speech(READER, 0)).decision, SPKV_ACCEPT);
    spkv_voiceprint_free(with);
    spkv_voiceprint_free(without);
}

static void an_ignored_voice_is_left_out(void **state) {
    (void)state;
    const spkv_setup *setup = ignoring(&agent, "");
    sound long_call = dialogue();
    for (int i = 0; i < 2; i++) long_call = joined(long_call, long_call);
    spkv_result alone = verify_sound(NULL, owner, reader());
    spkv_result mixed = verify_sound(setup, owner, dialogue());
    assert_int_equal(mixed.decision, SPKV_ACCEPT);
    assert_close(mixed.speech_seconds, alone.speech_seconds, 1.5);
    assert_close(verify_sound(setup, owner, long_call).raw_score, alone.raw_score, 0.07);
    assert_int_equal(verify_sound(setup, agent, other()).reason, SPKV_REASON_NO_SPEECH);
    assert_int_equal(verify_sound(ignoring(&owner, ""), agent, dialogue()).decision, SPKV_ACCEPT);

    spkv_voiceprint *caller;
    assert_int_equal(enroll_sound(setup, other(), &caller, NULL), SPKV_ERROR_TOO_LITTLE);
    assert_message("ignored");
    assert_int_equal(
        enroll_sound(setup, joined(dialogue(), joined(other(), other())), &caller, NULL), SPKV_OK);
    assert_int_equal(verify_sound(NULL, caller, speech(READER, 0)).decision, SPKV_ACCEPT);
    assert_int_equal(verify_sound(NULL, caller, distant_stranger()).decision, SPKV_REJECT);
    spkv_voiceprint_free(caller);
}

static void any_voice_can_match(void **state) {
    (void)state;
    const spkv_setup *setup = setup_of(NULL, "voices=any");
    const spkv_voiceprint *members[] = {owner, agent};
    spkv_session *session = hear(setup, dialogue());
    spkv_gallery *gallery;
    spkv_result each[2] = {{.size = sizeof *each}}, one = {.size = sizeof one};
    OK(spkv_gallery_create, setup, &gallery);
    for (int i = 0; i < 2; i++) OK(spkv_gallery_add, gallery, i ? "agent" : "owner", members[i]);
    OK(spkv_session_verify_each, session, gallery, each, 2);
    for (int i = 0; i < 2; i++) {
        OK(spkv_session_verify, session, members[i], &one);
        assert_true(one.decision == SPKV_ACCEPT && each[i].decision == SPKV_ACCEPT);
        assert_close(one.llr, each[i].llr, 1e-4);
    }
    OK(spkv_session_identify, session, gallery, &one, 1, &(uint64_t){0});
    assert_int_equal(one.index, each[1].llr > each[0].llr);
    spkv_voiceprint *mixed;
    assert_int_equal(enroll_sound(setup, dialogue(), &mixed, NULL), SPKV_ERROR_TOO_LITTLE);
    spkv_gallery_free(gallery);
    spkv_session_free(session);
}

static void a_handover_ends_the_accept(void **state) {
    (void)state;
    sound call = joined(joined(reader(), other()), reader());
    double handed = length_of(reader()), back = handed + length_of(other());
    size_t count;
    const spkv_result *results = verify_packets(setup_of(NULL, "follow=1"), owner, call, &count);
    const spkv_result *before = at(results, handed - 1), *last = &results[count - 1];
    assert_true(before->decision == SPKV_ACCEPT && before->still_talking && !before->changes);
    for (const spkv_result *next = at(results, handed + 3); next < at(results, back); next++) {
        assert_int_not_equal(next->decision, SPKV_ACCEPT);
        assert_int_equal(next->changes, 1);
        assert_close((double)next->change_sample / RATE, handed, 1);
    }
    assert_true(last->decision == SPKV_ACCEPT && last->changes == 2);
    assert_close((double)last->first_sample / RATE, back, 1.5);
}

static void an_ignored_voice_is_no_handover(void **state) {
    (void)state;
    size_t count;
    const spkv_result *results =
        verify_packets(ignoring(&agent, "follow=1"), owner, dialogue(), &count);
    const spkv_result *while_the_agent_talks =
        at(results, length_of(dialogue()) - length_of(speech(READER, 4)) - 1);
    assert_true(while_the_agent_talks->decision == SPKV_ACCEPT);
    assert_false(while_the_agent_talks->still_talking);
    assert_true(results[count - 1].decision == SPKV_ACCEPT && !results[count - 1].changes);
    results = verify_packets(setup_of(NULL, "follow=1"), owner, dialogue(), &count);
    assert_in_range(results[count - 1].changes, 2, 3);
}

static void an_accept_lapses_in_silence(void **state) {
    (void)state;
    static const char *const settings[] = {"follow=1 lapse-seconds=4", "window=8 lapse-seconds=4"};
    sound call = joined(joined(reader(), silence(6)), stretch(distant_stranger(), 0, 2));
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        size_t count;
        const spkv_result *results =
            verify_packets(setup_of(NULL, settings[i]), owner, call, &count);
        const spkv_result *paused = at(results, length_of(reader()) + 2);
        const spkv_result *next = at(results, length_of(reader()) + 5);
        assert_true(paused->decision == SPKV_ACCEPT && !paused->still_talking);
        assert_int_equal(next->reason, SPKV_REASON_NO_SPEECH);
        for (; next < results + count; next++) assert_int_not_equal(next->decision, SPKV_ACCEPT);
    }
}

static void packets_and_reading_change_nothing(void **state) {
    (void)state;
    const spkv_setup *setups[] = {setup_of(NULL, ""), setup_of(NULL, "voices=any window=10"),
                                  setup_of(NULL, "follow=1"), ignoring(&agent, "follow=1")};
    sound call = joined(joined(dialogue(), dialogue()), joined(dialogue(), speech(READER, 0)));
    for (size_t i = 0; i < COUNT_OF(setups); i++) {
        size_t count;
        const spkv_result *results = verify_packets(setups[i], owner, call, &count);
        spkv_session *session = hear(setups[i], joined(other(), reader()));
        spkv_result whole = {.size = sizeof whole};
        OK(spkv_session_reset, session);
        OK(spkv_session_feed, session, call.samples, call.count);
        OK(spkv_session_finish, session);
        OK(spkv_session_verify, session, owner, &whole);
        assert_memory_equal(&results[count - 1], &whole, sizeof whole);
        spkv_session_free(session);
    }
}

static void a_set_up_that_cannot_sort_voices_says_so(void **state) {
    (void)state;
    spkv_session *session;
    spkv_audio_format format = format_of(reader());
    const spkv_strategy *mixture = spkv_strategy_find("full-band");
    EXPECT(SPKV_ERROR_UNSUPPORTED, spkv_session_create, setup_of(mixture, "follow=1"), &format,
           &session);
    assert_message("needs embeddings");
    EXPECT(SPKV_ERROR_UNSUPPORTED, spkv_session_create, ignoring(&agent, "model-calibration=0"),
           &format, &session);
    assert_message("needs a calibration");
    EXPECT(SPKV_ERROR_OPTION, spkv_session_create, ignoring(&agent, "voices=unchecked"), &format,
           &session);
    spkv_voiceprint *foreign = enroll_speaker(setup_of(mixture, ""), READER), *none = NULL;
    EXPECT(SPKV_ERROR_MISMATCH, spkv_session_create, ignoring(&foreign, ""), &format, &session);
    EXPECT(SPKV_ERROR_ARGUMENT, spkv_session_create, ignoring(&none, ""), &format, &session);
    spkv_setup crowded = *ignoring(&agent, "");
    crowded.ignored_count = 9;
    EXPECT(SPKV_ERROR_LIMIT, spkv_session_create, &crowded, &format, &session);
    spkv_voiceprint_free(foreign);

    spkv_enrollment *enrollment;
    session = hear(NULL, reader());
    OK(spkv_enrollment_create, ignoring(&agent, ""), NULL, &enrollment);
    EXPECT(SPKV_ERROR_MISMATCH, spkv_enrollment_add_session, enrollment, session);
    spkv_enrollment_free(enrollment);
    spkv_session_free(session);
}

/* A caller's copy of the table has no shortcut through the network. */
static void a_callers_strategy_is_checked_too(void **state) {
    (void)state;
    spkv_strategy copy = *spkv_strategy_find("embedding");
    const spkv_setup *setup = setup_of(&copy, "");
    assert_int_equal(verify_sound(setup, owner, dialogue()).reason, SPKV_REASON_SEVERAL_VOICES);
    assert_int_equal(verify_sound(setup, owner, reader()).decision, SPKV_ACCEPT);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(two_voices_neither_enrol_nor_pass),
                                       cmocka_unit_test(one_voice_scores_as_if_unchecked),
                                       cmocka_unit_test(a_prompt_is_left_out),
                                       cmocka_unit_test(an_ignored_voice_is_left_out),
                                       cmocka_unit_test(any_voice_can_match),
                                       cmocka_unit_test(a_handover_ends_the_accept),
                                       cmocka_unit_test(an_ignored_voice_is_no_handover),
                                       cmocka_unit_test(an_accept_lapses_in_silence),
                                       cmocka_unit_test(packets_and_reading_change_nothing),
                                       cmocka_unit_test(a_set_up_that_cannot_sort_voices_says_so),
                                       cmocka_unit_test(a_callers_strategy_is_checked_too)};
    return cmocka_run_group_tests(tests, enroll_both, free_both);
}
