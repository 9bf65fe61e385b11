/* Enrolment's feedback, topping up and adaptation. */
#include "support.h"

static spkv_enrollment *begin(const spkv_setup *setup) {
    spkv_enrollment *enrollment;
    spkv_audio_format format = format_of(silence(0));
    OK(spkv_enrollment_create, setup, &format, &enrollment);
    return enrollment;
}

static spkv_enrollment_progress feed(spkv_enrollment *enrollment, sound clip) {
    spkv_enrollment_progress progress = {.size = sizeof progress};
    OK(spkv_enrollment_feed, enrollment, clip.samples, clip.count);
    OK(spkv_enrollment_report, enrollment, &progress);
    return progress;
}

static spkv_voiceprint_info describe(const spkv_voiceprint *voiceprint) {
    spkv_voiceprint_info info = {.size = sizeof info};
    OK(spkv_voiceprint_describe, voiceprint, &info);
    return info;
}

static void progress_rises_to_100(void **state) {
    (void)state;
    spkv_enrollment *enrollment = begin(NULL);
    spkv_voiceprint *voiceprint;
    sound clip = speech(READER, 0);
    spkv_enrollment_progress before = feed(enrollment, silence(1));
    assert_true(before.percent == 0 && before.reason == SPKV_REASON_NO_SPEECH);
    for (size_t second = 0; second < 7; second++) {
        spkv_enrollment_progress now =
            feed(enrollment, (sound){clip.samples + second * 16000, 16000, 16000});
        assert_true(now.percent >= before.percent && now.needed_seconds <= before.needed_seconds);
        if (second == 2)
            assert_true(now.reason == SPKV_REASON_NEEDS_MORE_SPEECH && now.percent > 30 &&
                        now.percent < 60);
        before = now;
    }
    assert_true(before.percent == 100 && before.needed_seconds == 0 &&
                before.reason == SPKV_REASON_NONE);
    OK(spkv_enrollment_finish, enrollment, &voiceprint);
    assert_true(saved_voiceprint(voiceprint).size < 1024);
    spkv_voiceprint_free(voiceprint);
    spkv_enrollment_free(enrollment);
}

static void three_short_takes_are_enough(void **state) {
    (void)state;
    const spkv_strategy *strategy;
    EACH_STRATEGY (strategy) {
        spkv_enrollment *enrollment = begin(setup_of(strategy, ""));
        spkv_voiceprint *voiceprint;
        for (int take = 0; take < 3; take++) {
            EXPECT(SPKV_ERROR_TOO_LITTLE, spkv_enrollment_finish, enrollment, &voiceprint);
            if (take) assert_message("more seconds");
            sound phrase = {speech(READER, 0).samples + 16000, 8000, 16000};
            feed(enrollment, with_hiss(joined(joined(silence(0.2), phrase), silence(0.2)), 0.001F,
                                       (uint64_t)take));
            OK(spkv_enrollment_end_take, enrollment);
        }
        feed(enrollment, silence(1));
        OK(spkv_enrollment_finish, enrollment, &voiceprint);
        assert_int_equal(describe(voiceprint).takes, 3);
        spkv_voiceprint_free(voiceprint);
        spkv_enrollment_free(enrollment);
    }
}

static void bad_takes_are_explained_and_dropped(void **state) {
    (void)state;
    sound loud = scaled(speech(READER, 2), 30, 0);
    for (size_t i = 0; i < loud.count; i++) loud.samples[i] = fmaxf(fminf(loud.samples[i], 1), -1);
    const struct {
        sound clip;
        int32_t reason;
        const char *words;
    } takes[] = {{loud, SPKV_REASON_CLIPPED, "clipped"},
                 {with_hiss(speech(READER, 2), 0.085F, 1), SPKV_REASON_TOO_NOISY, "too noisy"},
                 {with_hiss(silence(2), 0.01F, 1), SPKV_REASON_NO_SPEECH, "no speech"}};
    spkv_enrollment *enrollment = begin(NULL);
    for (size_t i = 0; i < COUNT_OF(takes); i++) {
        assert_int_equal(feed(enrollment, takes[i].clip).reason, takes[i].reason);
        EXPECT(SPKV_ERROR_TOO_LITTLE, spkv_enrollment_end_take, enrollment);
        assert_message(takes[i].words);
        spkv_enrollment_progress after = feed(enrollment, silence(0));
        assert_true(after.reason == takes[i].reason && after.takes == 0 && after.percent == 0);
    }
    spkv_enrollment_free(enrollment);
}

static void topping_up_equals_enrolling_at_once(void **state) {
    (void)state;
    const spkv_strategy *strategy;
    EACH_STRATEGY (strategy) {
        const spkv_setup *setup = setup_of(strategy, strategy->embed ? "" : "trusted-top-up=1");
        spkv_voiceprint *at_once = enroll_speaker(setup, READER), *grown = NULL;
        for (int clip = 0; clip < 3; clip++) {
            spkv_enrollment *enrollment = begin(setup);
            if (grown) OK(spkv_enrollment_resume, enrollment, grown);
            spkv_voiceprint_free(grown);
            feed(enrollment, speech(READER, clip));
            OK(spkv_enrollment_finish, enrollment, &grown);
            spkv_enrollment_free(enrollment);
        }
        assert_same_voiceprint(grown, at_once);
        spkv_voiceprint_free(grown);
        spkv_voiceprint_free(at_once);
    }
}

static void another_voice_is_refused_and_changes_nothing(void **state) {
    (void)state;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER), *after;
    spkv_enrollment *enrollment = begin(NULL);
    OK(spkv_enrollment_resume, enrollment, reader);
    EXPECT(SPKV_ERROR_STATE, spkv_enrollment_resume, enrollment, reader);
    feed(enrollment, speech(CARD_PLAYER, 3));
    EXPECT(SPKV_ERROR_OTHER_VOICE, spkv_enrollment_finish, enrollment, &after);
    OK(spkv_enrollment_finish, enrollment, &after);
    assert_same_voiceprint(after, reader);
    spkv_voiceprint_free(after);
    spkv_voiceprint_free(reader);
    spkv_enrollment_free(enrollment);
}

static void adaptation_learns_from_the_owner_within_bounds(void **state) {
    (void)state;
    const spkv_strategy *strategy;
    EACH_STRATEGY (strategy) {
        const spkv_setup *setup = setup_of(strategy, "");
        spkv_voiceprint *enrolled = enroll_speaker(setup, READER),
                        *current = enroll_speaker(setup, READER), *next;
        /* Only an enrolled take is a clear accept to a mixture. */
        spkv_session *owner = hear(setup, speech(READER, strategy->embed ? 3 : 1)),
                     *other = hear(setup, speech(CARD_PLAYER, 3));
        double scores[41];
        for (int round = 0; round <= 40; round++) {
            spkv_result result = {.size = sizeof result};
            OK(spkv_session_verify, owner, current, &result);
            scores[round] = result.raw_score;
            EXPECT(SPKV_ERROR_OTHER_VOICE, spkv_session_adapt, other, current, &next);
            OK(spkv_session_adapt, owner, current, &next);
            spkv_voiceprint_free(current);
            current = next;
        }
        assert_true(scores[1] > scores[0] && scores[20] > scores[1]);
        /* However often one recording is learnt, its pull levels off and the enrolment still holds.
         */
        assert_close(scores[40], scores[20], 0.05 * (scores[20] - scores[0]));
        spkv_result later = verify_sound(setup, current, speech(READER, 4));
        assert_true(strategy->embed ? later.decision == SPKV_ACCEPT : later.llr > 0);
        assert_close(describe(current).speech_seconds, describe(enrolled).speech_seconds, 0);
        if (strategy->embed) assert_true(saved_voiceprint(current).size < 1024);
        spkv_session_free(owner);
        spkv_session_free(other);
        spkv_voiceprint_free(current);
        spkv_voiceprint_free(enrolled);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(progress_rises_to_100),
        cmocka_unit_test(three_short_takes_are_enough),
        cmocka_unit_test(bad_takes_are_explained_and_dropped),
        cmocka_unit_test(topping_up_equals_enrolling_at_once),
        cmocka_unit_test(another_voice_is_refused_and_changes_nothing),
        cmocka_unit_test(adaptation_learns_from_the_owner_within_bounds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
