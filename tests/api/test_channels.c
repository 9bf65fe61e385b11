/* Two channels: one talker before two microphones, or the two sides of a call. */
#include "support.h"

static spkv_session *hear_both(const char *settings, sound left, sound right) {
    size_t count = left.count < right.count ? left.count : right.count;
    float *samples = scratch(2 * count, sizeof *samples);
    for (size_t i = 0; i < count; i++) {
        samples[2 * i] = left.samples[i];
        samples[2 * i + 1] = right.samples[i];
    }
    spkv_session *session;
    OK(spkv_session_create, setup_of(NULL, settings),
       (&(spkv_audio_format){sizeof(spkv_audio_format), left.rate, 2, SPKV_F32}), &session);
    OK(spkv_session_feed, session, samples, count);
    OK(spkv_session_finish, session);
    return session;
}

static spkv_result judge(spkv_session *session, const spkv_voiceprint *voiceprint) {
    spkv_result result = {.size = sizeof result};
    OK(spkv_session_verify, session, voiceprint, &result);
    spkv_session_free(session);
    return result;
}

static void the_sides_of_a_call_are_not_mixed(void **state) {
    (void)state;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    for (uint32_t rate = 8000; rate <= 48000; rate += 20000) {
        sound owner = resampled(joined(speech(READER, 3), silence(4)), rate);
        sound other = resampled(scaled(joined(silence(5), distant_stranger()), 0.5F, 0), rate);
        assert_int_equal(judge(hear_both("", owner, other), reader).reason,
                         SPKV_REASON_SEVERAL_VOICES);
        assert_int_equal(judge(hear_both("channel=1", owner, other), reader).decision, SPKV_ACCEPT);
        assert_int_equal(judge(hear_both("channel=2", owner, other), reader).decision, SPKV_REJECT);
        spkv_enrollment *enrollment;
        spkv_session *take = hear_both("", other, owner);
        OK(spkv_enrollment_create, NULL, NULL, &enrollment);
        EXPECT(SPKV_ERROR_TOO_LITTLE, spkv_enrollment_add_session, enrollment, take);
        assert_message("'channel'");
        spkv_enrollment_free(enrollment);
        spkv_session_free(take);
    }
    spkv_voiceprint_free(reader);
}

static void one_talker_passes_whatever_is_beside_them(void **state) {
    (void)state;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    sound owner = joined(silence(2), speech(READER, 3));
    const sound beside[] = {scaled(owner, 0.05F, 0.1F), joined(silence(0.01), owner),
                            with_hiss(scaled(owner, 0, 0), 0.005F, 1),
                            joined(silence(1), with_hiss(silence(9), 0.005F, 1))};
    for (size_t i = 0; i < COUNT_OF(beside); i++)
        assert_int_equal(judge(hear_both("", owner, beside[i]), reader).decision, SPKV_ACCEPT);
    spkv_voiceprint_free(reader);
}

static void a_channel_that_the_audio_lacks_is_an_error(void **state) {
    (void)state;
    spkv_session *session;
    spkv_audio_format mono = format_of(silence(0));
    EXPECT(SPKV_ERROR_OPTION, spkv_session_create, setup_of(NULL, "channel=2"), &mono, &session);
    assert_message("has 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sides_of_a_call_are_not_mixed),
        cmocka_unit_test(one_talker_passes_whatever_is_beside_them),
        cmocka_unit_test(a_channel_that_the_audio_lacks_is_an_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
