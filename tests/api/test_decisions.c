/* Decisions on audio that is hard to judge: shared channels, odd voices, little speech. */
#include "support.h"

typedef sound (*channel)(sound clip);

static sound low_passed(sound clip, int poles, float pace) {
    sound out = scaled(clip, 1, 0);
    for (int pole = 0; pole < poles; pole++)
        for (size_t i = 1; i < out.count; i++)
            out.samples[i] = out.samples[i - 1] + pace * (out.samples[i] - out.samples[i - 1]);
    return out;
}

static sound muffled(sound clip) { return low_passed(clip, 4, 0.35F); }
static sound tilted_down(sound clip) { return scaled(low_passed(clip, 2, 0.05F), 4, 0); }

static sound tilted_up(sound clip) {
    sound out = scaled(clip, 0.5F, 0);
    for (int zero = 0; zero < 2; zero++)
        for (size_t i = out.count - 1; i > 0; i--) out.samples[i] -= 0.97F * out.samples[i - 1];
    return out;
}

static sound at_half_speed(sound clip) { return (sound){clip.samples, clip.count, 8000}; }
static sound at_double_speed(sound clip) { return (sound){clip.samples, clip.count, 32000}; }

/* Noise in each of some bands, at the level that the speech has there. */
static sound whispered(sound clip) {
    sound out = scaled(clip, 0, 0);
    for (int band = 0; band < 16; band++) {
        sound noise = with_hiss(scaled(clip, 0, 0), 1, (uint64_t)band + 1);
        double turn = 2 * cos(2 * M_PI * 400 * pow(1.2, band) / 16000), radius = 0.95, level = 0;
        double voice[2] = {0}, hiss[2] = {0};
        for (size_t i = 0; i < clip.count; i++) {
            double x = clip.samples[i] + radius * (turn * voice[0] - radius * voice[1]);
            double y = noise.samples[i] + radius * (turn * hiss[0] - radius * hiss[1]);
            level += 0.005 * (fabs(x - voice[1]) - level);
            out.samples[i] += (float)(0.005 * level * (y - hiss[1]));
            voice[1] = voice[0];
            voice[0] = x;
            hiss[1] = hiss[0];
            hiss[0] = y;
        }
    }
    return out;
}

/* NULL if enrolment refuses every take, or too many. */
static spkv_voiceprint *enroll_through(const spkv_setup *setup, channel through, int32_t *reason) {
    spkv_enrollment *enrollment;
    spkv_voiceprint *voiceprint;
    spkv_enrollment_progress progress = {.size = sizeof progress};
    OK(spkv_enrollment_create, setup, NULL, &enrollment);
    for (int clip = 0; clip < 3; clip++) {
        spkv_session *take = hear(setup, through(speech(READER, clip)));
        spkv_enrollment_add_session(enrollment, take, NULL);
        spkv_session_free(take);
    }
    OK(spkv_enrollment_report, enrollment, &progress);
    *reason = progress.reason;
    spkv_enrollment_finish(enrollment, &voiceprint, NULL);
    spkv_enrollment_free(enrollment);
    return voiceprint;
}

/* The others need peers there: see docs/decisions.md. */
static bool undoes_channels(const spkv_strategy *strategy) {
    return strategy->embed || strcmp(strategy->name, "bias-compensation") == 0;
}

static void a_shared_channel_lets_no_stranger_in(void **state) {
    (void)state;
    static const channel channels[] = {muffled, tilted_down, tilted_up, at_double_speed};
    const spkv_strategy *strategy;
    EACH_STRATEGY (strategy)
        for (size_t i = 0; undoes_channels(strategy) && i < COUNT_OF(channels); i++) {
            const spkv_setup *setup = setup_of(strategy, "");
            int32_t reason;
            spkv_voiceprint *reader = enroll_through(setup, channels[i], &reason);
            if (strategy->embed)
                assert_true(verify_sound(setup, reader, channels[i](speech(READER, 3))).llr > 0);
            for (int clip = 0; reader && clip <= CLIPS_EACH; clip++) {
                sound other = clip < CLIPS_EACH ? speech(CARD_PLAYER, clip) : distant_stranger();
                assert_int_not_equal(verify_sound(setup, reader, channels[i](other)).decision,
                                     SPKV_ACCEPT);
            }
            spkv_voiceprint_free(reader);
        }
}

static void a_steep_channel_is_undone(void **state) {
    (void)state;
    static const channel channels[] = {muffled, tilted_down, tilted_up};
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    for (size_t i = 0; i < COUNT_OF(channels); i++) {
        assert_int_equal(verify_sound(NULL, reader, channels[i](speech(READER, 3))).decision,
                         SPKV_ACCEPT);
        assert_int_equal(verify_sound(NULL, reader, channels[i](distant_stranger())).decision,
                         SPKV_REJECT);
    }
    spkv_voiceprint_free(reader);
}

static void unfamiliar_audio_neither_enrols_nor_is_judged(void **state) {
    (void)state;
    static const channel channels[] = {whispered, at_half_speed};
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    for (size_t i = 0; i < COUNT_OF(channels); i++) {
        int32_t reason;
        assert_null(enroll_through(NULL, channels[i], &reason));
        if (reason != SPKV_REASON_NO_SPEECH) assert_int_equal(reason, SPKV_REASON_UNFAMILIAR_AUDIO);
        assert_int_not_equal(verify_sound(NULL, reader, channels[i](speech(READER, 3))).decision,
                             SPKV_ACCEPT);
    }
    assert_int_equal(verify_sound(NULL, reader, whispered(speech(READER, 3))).reason,
                     SPKV_REASON_UNFAMILIAR_AUDIO);
    spkv_voiceprint_free(reader);
}

static sound piece_of(sound clip, double from, double seconds) {
    return (sound){clip.samples + (size_t)(from * clip.rate), (size_t)(seconds * clip.rate),
                   clip.rate};
}

static void a_little_of_the_owner_is_asked_for_more(void **state) {
    (void)state;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    sound clip = with_hiss(speech(READER, 3), 0.01F, 1);
    int asked = 0, helped = 0, rejected = 0;
    for (int start = 0; start < 8; start++) {
        spkv_result first = {.size = sizeof first}, second = first;
        spkv_session *session = hear(NULL, piece_of(clip, 0.3 + 0.6 * start, 0.5));
        OK(spkv_session_verify, session, reader, &first);
        rejected += first.decision == SPKV_REJECT;
        OK(spkv_session_continue, session);
        EXPECT(SPKV_ERROR_STATE, spkv_session_continue, session);
        OK(spkv_session_feed, session, speech(READER, 4).samples, speech(READER, 4).count);
        OK(spkv_session_finish, session);
        OK(spkv_session_verify, session, reader, &second);
        spkv_session_free(session);
        if (first.reason != SPKV_REASON_NEEDS_MORE_SPEECH) continue;
        asked++;
        helped += second.decision == SPKV_ACCEPT;
        assert_true(first.needed_seconds > 0 && second.llr > first.llr + 2);
        assert_close(second.speech_seconds, first.speech_seconds + 2.8, 0.3);
        assert_in_range(second.end_sample, speech(READER, 4).count, speech(READER, 4).count + 8000);
    }
    assert_true(rejected <= 1 && asked > 0 && helped > 0);
    spkv_voiceprint_free(reader);
}

static void decisions_are_thresholds_on_the_ratio(void **state) {
    (void)state;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    double lowest[3] = {INFINITY, INFINITY, INFINITY},
           highest[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (int i = 0; i < 60; i++) {
        sound whole = i % 3 == 2 ? distant_stranger() : speech(i % 3, 3);
        sound clip = with_hiss(piece_of(whole, 0.02 * i, 0.7 + 0.02 * i), 0.001F * (i % 7 * 5), 1);
        spkv_result result = verify_sound(NULL, reader, clip);
        if (result.reason && result.reason != SPKV_REASON_NEEDS_MORE_SPEECH) continue;
        lowest[result.decision] = fmin(lowest[result.decision], result.llr);
        highest[result.decision] = fmax(highest[result.decision], result.llr);
    }
    assert_true(isfinite(lowest[SPKV_ACCEPT] + lowest[SPKV_UNDECIDED] + lowest[SPKV_REJECT]));
    assert_true(highest[SPKV_REJECT] < fmin(lowest[SPKV_UNDECIDED], 0));
    assert_true(fmax(highest[SPKV_UNDECIDED], 0) < lowest[SPKV_ACCEPT]);
    spkv_voiceprint_free(reader);
}

static void peers_only_ever_lower_the_ratio(void **state) {
    (void)state;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    spkv_voiceprint *other = enroll_speaker(NULL, CARD_PLAYER);
    spkv_gallery *site;
    OK(spkv_gallery_create, NULL, &site);
    for (int i = 0; i < 12; i++)
        OK(spkv_gallery_add, site, (const char[]){(char)('a' + i), 0}, i ? other : reader);
    /* The card player suits this site's speakers, and the distant stranger suits none of them. */
    const sound clips[] = {speech(CARD_PLAYER, 3), distant_stranger()};
    for (size_t i = 0; i < COUNT_OF(clips); i++) {
        spkv_result among = {.size = sizeof among}, each[12] = {{.size = sizeof *each}};
        spkv_session *session = hear(NULL, clips[i]);
        OK(spkv_session_verify_among, session, reader, site, &among);
        OK(spkv_session_verify_each, session, site, each, COUNT_OF(each));
        assert_close(each[0].llr, among.llr, 1e-4);
        double alone = verify_sound(NULL, reader, clips[i]).llr;
        if (i == 0) assert_true(among.llr < alone - 1);
        else assert_close(among.llr, alone, 0);
        spkv_session_free(session);
    }
    spkv_gallery_free(site);
    spkv_voiceprint_free(reader);
    spkv_voiceprint_free(other);
}

static spkv_status top_up(const char *settings, const spkv_voiceprint *voiceprint, sound take) {
    spkv_enrollment *enrollment;
    spkv_session *session = hear(NULL, take);
    OK(spkv_enrollment_create, setup_of(NULL, settings), NULL, &enrollment);
    OK(spkv_enrollment_resume, enrollment, voiceprint);
    spkv_status status = spkv_enrollment_add_session(enrollment, session, &test_error);
    spkv_enrollment_free(enrollment);
    spkv_session_free(session);
    return status;
}

static void a_top_up_must_be_accepted_unless_it_is_trusted(void **state) {
    (void)state;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    assert_int_equal(top_up("", reader, speech(READER, 4)), SPKV_OK);
    for (int clip = 0; clip < CLIPS_EACH; clip++)
        assert_int_equal(top_up("", reader, speech(CARD_PLAYER, clip)), SPKV_ERROR_OTHER_VOICE);
    assert_message("trusted-top-up");
    assert_int_equal(top_up("trusted-top-up=1", reader, speech(CARD_PLAYER, 3)), SPKV_OK);
    spkv_voiceprint_free(reader);
}

static void only_the_owner_moves_to_another_model(void **state) {
    (void)state;
    const spkv_setup *from = setup_of(spkv_strategy_find("bias-compensation"), "");
    spkv_voiceprint *old = enroll_speaker(from, READER), *moved;
    sound owner = joined(speech(READER, 1), speech(READER, 2));
    sound other = joined(speech(CARD_PLAYER, 3), speech(CARD_PLAYER, 3));
    spkv_audio_format format = format_of(owner);
    EXPECT(SPKV_ERROR_OTHER_VOICE, spkv_voiceprint_move, old, from, NULL, &format, other.samples,
           other.count, &moved);
    OK(spkv_voiceprint_move, old, from, NULL, &format, owner.samples, owner.count, &moved);
    assert_int_equal(verify_sound(NULL, moved, speech(READER, 3)).decision, SPKV_ACCEPT);
    spkv_voiceprint_free(moved);
    spkv_voiceprint_free(old);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shared_channel_lets_no_stranger_in),
        cmocka_unit_test(a_steep_channel_is_undone),
        cmocka_unit_test(unfamiliar_audio_neither_enrols_nor_is_judged),
        cmocka_unit_test(a_little_of_the_owner_is_asked_for_more),
        cmocka_unit_test(decisions_are_thresholds_on_the_ratio),
        cmocka_unit_test(peers_only_ever_lower_the_ratio),
        cmocka_unit_test(a_top_up_must_be_accepted_unless_it_is_trusted),
        cmocka_unit_test(only_the_owner_moves_to_another_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
