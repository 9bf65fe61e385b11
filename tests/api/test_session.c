/* Verifying, with every strategy: decisions, streaming, running results and windows. */
#include "support.h"

static void assert_same_result(const spkv_result *a, const spkv_result *b) {
    assert_memory_equal(a, b, sizeof *a);
}

static void the_owner_passes_and_the_other_does_not(void **state) {
    (void)state;
    const spkv_strategy *strategy;
    EACH_STRATEGY (strategy) {
        const spkv_setup *setup = setup_of(strategy, "");
        spkv_voiceprint *reader = enroll_speaker(setup, READER);
        /* The card player sounds like the reader, and says little. */
        for (int clip = 0; clip < CLIPS_EACH; clip++)
            assert_int_not_equal(verify_sound(setup, reader, speech(CARD_PLAYER, clip)).decision,
                                 SPKV_ACCEPT);
        spkv_result other = verify_sound(setup, reader, distant_stranger());
        if (strategy->embed) assert_true(other.decision == SPKV_REJECT && other.llr < 0);
        else assert_int_not_equal(other.decision, SPKV_ACCEPT);
        int accepted = 0;
        for (int clip = 3; clip < CLIPS_EACH; clip++) {
            spkv_result owner = verify_sound(setup, reader, speech(READER, clip));
            accepted += owner.decision == SPKV_ACCEPT;
            assert_true(owner.llr > 0 && owner.llr > other.llr + 1 && owner.is_final &&
                        !owner.narrowband);
            assert_close(owner.speech_seconds, (double)speech(READER, clip).count / 16000, 1);
        }
        assert_true(accepted >= (strategy->embed ? 2 : 1));
        spkv_voiceprint_free(reader);
    }
}

static void chunks_reading_and_reuse_change_nothing(void **state) {
    (void)state;
    uint64_t seed = 5;
    sound clip =
        joined(joined(speech(READER, 3), with_hiss(silence(2), 0.002F, 1)), speech(READER, 4));
    const spkv_strategy *strategy;
    EACH_STRATEGY (strategy) {
        const spkv_setup *setup = setup_of(strategy, "");
        spkv_voiceprint *reader = enroll_speaker(setup, READER);
        spkv_result whole = verify_sound(setup, reader, clip), result = {.size = sizeof result};
        spkv_session *session = hear(setup, speech(CARD_PLAYER, 3));
        OK(spkv_session_verify, session, reader, &result);
        OK(spkv_session_reset, session);
        for (size_t done = 0, count; done < clip.count; done += count) {
            count = (size_t)fmin(exp(uniform(&seed, 0, 9)), (double)(clip.count - done));
            OK(spkv_session_feed, session, clip.samples + done, count);
            OK(spkv_session_verify, session, reader, &result);
        }
        OK(spkv_session_finish, session);
        OK(spkv_session_verify, session, reader, &result);
        assert_same_result(&result, &whole);
        spkv_session_free(session);
        spkv_voiceprint_free(reader);
    }
}

static void all_kernels_agree(void **state) {
    (void)state;
    const spkv_strategy *strategy;
    EACH_STRATEGY (strategy) {
        const spkv_setup *fast = setup_of(strategy, "");
        spkv_voiceprint *reader = enroll_speaker(fast, READER);
        assert_close(verify_sound(setup_of(strategy, "kernels=portable"), reader, speech(READER, 4))
                         .raw_score,
                     verify_sound(fast, reader, speech(READER, 4)).raw_score, 0.01);
        spkv_voiceprint_free(reader);
    }
}

/* Feeds `clip` in packets of 20 ms, and returns the result after each. */
static spkv_result *follow(const spkv_setup *setup, const spkv_voiceprint *voiceprint, sound clip,
                           size_t *count) {
    spkv_result *results = verify_packets(setup, voiceprint, clip, count);
    --*count; /* less the final one */
    return results;
}

static void a_running_result_decides_early(void **state) {
    (void)state;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    size_t count;
    const spkv_result *owner =
        follow(setup_of(NULL, "false-accept=0.05"), reader,
               joined(joined(silence(1), speech(READER, 3)), silence(1.5)), &count);
    assert_int_equal(owner[40].reason, SPKV_REASON_NO_SPEECH);
    assert_int_equal(owner[95].reason, SPKV_REASON_NEEDS_MORE_SPEECH);
    assert_true(owner[95].needed_seconds > 0 && isnan(owner[95].score));
    assert_int_equal(owner[190].decision, SPKV_ACCEPT);
    assert_false(owner[190].is_final || owner[190].speaker_stopped || owner[40].speaker_stopped);
    assert_true(owner[count - 1].speaker_stopped);
    const spkv_result *other =
        follow(NULL, reader, joined(speech(CARD_PLAYER, 3), speech(CARD_PLAYER, 0)), &count);
    for (size_t i = 0; i < count; i++) assert_int_not_equal(other[i].decision, SPKV_ACCEPT);
    spkv_voiceprint_free(reader);
}

static void a_window_shows_the_speaker_change(void **state) {
    (void)state;
    sound first = joined(speech(READER, 3), speech(READER, 4)), call = first;
    for (int clip = 0; clip < CLIPS_EACH; clip++) call = joined(call, speech(CARD_PLAYER, clip));
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    size_t count, before = 0, after = 0;
    const spkv_result *results =
        follow(setup_of(NULL, "window=3 false-accept=0.05"), reader, call, &count);
    for (const spkv_result *next = results + 200; next < results + count; next++) {
        assert_in_range(next->end_sample - next->first_sample, 16000, 4 * 16000);
        assert_in_range((size_t)(next - results + 1) * 320 - next->end_sample, 0, 2 * 16000);
        if (next->end_sample <= first.count && ++before)
            assert_int_equal(next->decision, SPKV_ACCEPT);
        if (next->first_sample >= first.count && ++after)
            assert_int_not_equal(next->decision, SPKV_ACCEPT);
    }
    assert_true(before > 100 && after > 100);
    spkv_voiceprint_free(reader);
}

static void a_window_enrols_all_of_its_audio(void **state) {
    (void)state;
    sound clip = joined(joined(speech(READER, 0), speech(READER, 1)), speech(READER, 2));
    spkv_voiceprint *voiceprints[2];
    for (int i = 0; i < 2; i++) {
        spkv_enrollment *enrollment;
        spkv_session *session = hear(setup_of(NULL, i ? "window=8" : ""), clip);
        OK(spkv_enrollment_create, NULL, NULL, &enrollment);
        OK(spkv_enrollment_add_session, enrollment, session);
        OK(spkv_enrollment_finish, enrollment, &voiceprints[i]);
        spkv_result result = {.size = sizeof result};
        OK(spkv_session_verify, session, voiceprints[i], &result);
        assert_true(i ? result.speech_seconds <= 8 : result.speech_seconds > 13);
        spkv_enrollment_free(enrollment);
        spkv_session_free(session);
    }
    assert_same_voiceprint(voiceprints[0], voiceprints[1]);
    for (int i = 0; i < 2; i++) spkv_voiceprint_free(voiceprints[i]);
}

static void clipping_is_judged_within_the_window(void **state) {
    (void)state;
    sound loud = scaled(speech(READER, 2), 60, 0),
          plain = joined(speech(READER, 0), speech(READER, 3));
    for (size_t i = 0; i < loud.count; i++) loud.samples[i] = fmaxf(fminf(loud.samples[i], 1), -1);
    const spkv_setup *setup = setup_of(NULL, "window=3");
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    sound much = joined(joined(loud, loud), loud);
    assert_int_equal(verify_sound(setup, reader, joined(much, plain)).decision, SPKV_ACCEPT);
    assert_int_equal(verify_sound(setup, reader, joined(joined(plain, plain), loud)).reason,
                     SPKV_REASON_CLIPPED);
    spkv_voiceprint_free(reader);
}

static void long_audio_scores_like_its_parts(void **state) {
    (void)state;
    sound part = joined(speech(READER, 3), speech(READER, 4)), all = part;
    for (int i = 0; i < 3; i++) all = joined(all, all);
    const spkv_strategy *strategy;
    EACH_STRATEGY (strategy) {
        const spkv_setup *setup = setup_of(strategy, "");
        spkv_voiceprint *reader = enroll_speaker(setup, READER);
        spkv_result once = verify_sound(setup, reader, part),
                    repeated = verify_sound(setup, reader, all);
        double gap = once.score - verify_sound(setup, reader, speech(CARD_PLAYER, 3)).score;
        assert_close(repeated.score, once.score, 0.07 * gap);
        assert_close(repeated.speech_seconds, 8 * once.speech_seconds, 3);
        spkv_voiceprint_free(reader);
    }
}

static void embeddings_give_the_raw_score(void **state) {
    (void)state;
    float vectors[2][512];
    uint32_t count;
    spkv_session *sessions[2] = {hear(NULL, speech(READER, 0)), hear(NULL, speech(READER, 3))};
    for (int i = 0; i < 2; i++) OK(spkv_session_embedding, sessions[i], vectors[i], 512, &count);
    double product = 0, length = 0;
    for (uint32_t i = 0; i < count; i++) {
        product += vectors[0][i] * vectors[1][i];
        length += vectors[0][i] * vectors[0][i];
    }
    spkv_enrollment *enrollment;
    spkv_voiceprint *voiceprint;
    OK(spkv_enrollment_create, NULL, NULL, &enrollment);
    OK(spkv_enrollment_add_session, enrollment, sessions[0]);
    OK(spkv_enrollment_finish, enrollment, &voiceprint);
    assert_close(length, 1, 1e-5);
    assert_close(verify_sound(NULL, voiceprint, speech(READER, 3)).raw_score, product, 0.01);
    spkv_voiceprint_free(voiceprint);
    spkv_enrollment_free(enrollment);
    for (int i = 0; i < 2; i++) spkv_session_free(sessions[i]);
}

static void what_does_not_fit_is_named(void **state) {
    (void)state;
    const spkv_strategy *full_band = spkv_strategy_find("full-band");
    spkv_voiceprint *reader = enroll_speaker(setup_of(full_band, ""), READER);
    spkv_result result = {.size = sizeof result, .decision = SPKV_ACCEPT};
    spkv_session *session = hear(NULL, speech(READER, 4));
    EXPECT(SPKV_ERROR_MISMATCH, spkv_session_verify, session, reader, &result);
    assert_message("'full-band'");
    assert_int_equal(result.decision, SPKV_UNDECIDED);
    spkv_session_free(session);

    session = hear(setup_of(full_band, "compensation=cms"), speech(READER, 4));
    EXPECT(SPKV_ERROR_MISMATCH, spkv_session_verify, session, reader, &result);
    spkv_session_free(session);

    result = verify_sound(setup_of(full_band, "relevance=4"), reader, speech(READER, 4));
    assert_int_equal(result.reason, SPKV_REASON_UNCALIBRATED);
    assert_true(result.decision == SPKV_UNDECIDED && isfinite(result.score) && isnan(result.llr));

    spkv_audio_format format = format_of(silence(0));
    EXPECT(SPKV_ERROR_RATE_TOO_STRICT, spkv_session_create, setup_of(NULL, "false-accept=1e-8"),
           &format, &session);
    assert_message("vouches");
    spkv_voiceprint_free(reader);
}

static void one_voiceprint_serves_the_multi_band_strategies(void **state) {
    (void)state;
    spkv_voiceprint *reader =
        enroll_speaker(setup_of(spkv_strategy_find("feature-recombination"), ""), READER);
    assert_int_equal(verify_sound(setup_of(spkv_strategy_find("modified-recombination"), ""),
                                  reader, speech(READER, 3))
                         .decision,
                     SPKV_ACCEPT);
    assert_int_equal(verify_sound(setup_of(spkv_strategy_find("reliable-selection"), ""), reader,
                                  speech(READER, 3))
                         .decision,
                     SPKV_ACCEPT);
    spkv_voiceprint_free(reader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_owner_passes_and_the_other_does_not),
        cmocka_unit_test(chunks_reading_and_reuse_change_nothing),
        cmocka_unit_test(all_kernels_agree),
        cmocka_unit_test(a_running_result_decides_early),
        cmocka_unit_test(a_window_shows_the_speaker_change),
        cmocka_unit_test(a_window_enrols_all_of_its_audio),
        cmocka_unit_test(clipping_is_judged_within_the_window),
        cmocka_unit_test(long_audio_scores_like_its_parts),
        cmocka_unit_test(embeddings_give_the_raw_score),
        cmocka_unit_test(what_does_not_fit_is_named),
        cmocka_unit_test(one_voiceprint_serves_the_multi_band_strategies)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
