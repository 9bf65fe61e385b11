/* What is not a voice never passes, and the same speech passes however it was recorded. */
#include "support.h"

static sound tones(double first_hz, double second_hz, int harmonics, double burst_seconds) {
    sound clip = silence(3);
    for (size_t i = 0; i < clip.count; i++) {
        double time = (double)i / clip.rate;
        int burst = burst_seconds ? (int)(time / burst_seconds) : 0;
        for (int h = 1; h <= harmonics && burst % 2 == 0; h++)
            clip.samples[i] +=
                (float)((sin(2 * M_PI * first_hz * h * time * (1 + 0.05 * (burst % 6))) +
                         sin(2 * M_PI * second_hz * h * time)) *
                        0.1 / h);
    }
    return clip;
}

static sound clicks(size_t period) {
    sound clip = silence(3);
    for (size_t i = 0; i < clip.count; i += period) clip.samples[i] = 0.8F;
    return clip;
}

static sound rumble(void) {
    sound clip = with_hiss(silence(3), 0.0005F, 2);
    for (size_t i = 1; i < clip.count; i++) clip.samples[i] += 0.97F * clip.samples[i - 1];
    return clip;
}

/* A melody of `harmonics` partials with vibrato, over a plucked bass and a drum. */
static sound music(uint64_t seed, int harmonics, float backing) {
    static const int scale[] = {0, 2, 4, 5, 7, 9, 12};
    sound clip = silence(6), drum = with_hiss(clip, 0.2F, seed);
    size_t beat = (size_t)uniform(&seed, 2400, 4800);
    double pitch = 0, bass = 0, phase = 0;
    for (size_t i = 0; i < clip.count; i++) {
        if (i % beat == 0) pitch = 196 * pow(2, scale[(int)uniform(&seed, 0, 6.99)] / 12.0);
        if (i % (2 * beat) == 0) bass = pitch / 2;
        double note = (double)(i % beat) / clip.rate, bar = (double)(i % (2 * beat)) / clip.rate;
        phase += 2 * M_PI * pitch * (1 + 0.01 * sin(2 * M_PI * 5.5 * note)) / clip.rate;
        double lead = 0, behind = drum.samples[i] * exp(-30 * bar);
        for (int h = 1; h <= harmonics; h++) {
            lead += 0.1 * sin(h * phase) / h;
            behind += 0.1 * sin(2 * M_PI * bass * h * bar) * exp(-3 * h * bar) / h;
        }
        clip.samples[i] = (float)(lead * fmin(note * 40, 1) * exp(-5 * note) + backing * behind);
    }
    return clip;
}

static double level_of(sound clip) {
    double sum = 0;
    for (size_t i = 0; i < clip.count; i++) sum += clip.samples[i] * clip.samples[i];
    return sqrt(sum / (double)clip.count);
}

/* Adds `other`, over and over from `start`, at that level. */
static void mix_in(sound clip, sound other, size_t start, double level) {
    float gain = (float)(level / level_of(other));
    for (size_t i = 0; i < clip.count; i++)
        clip.samples[i] += gain * other.samples[(start + i) % other.count];
}

/* Eight equally loud talkers, made of the two speakers at different speeds. */
static sound crowd(uint64_t seed) {
    sound clip = silence(6);
    for (int i = 0; i < 8; i++) {
        sound talker = resampled(speech(i % 2, i / 2), 13000 + 750 * (uint32_t)i);
        mix_in(clip, talker, (size_t)uniform(&seed, 0, 1e5), 0.02);
    }
    return clip;
}

/* At 8 kHz, falling by 18 dB an octave below about 600 Hz. */
static sound thin(sound clip) {
    sound line = resampled(clip, 8000);
    for (int pole = 0; pole < 3; pole++) {
        float low = 0;
        for (size_t i = 0; i < line.count; i++) {
            low += 0.35F * (line.samples[i] - low);
            line.samples[i] -= low;
        }
    }
    return line;
}

static sound first_samples(size_t count) {
    return (sound){speech(READER, 0).samples + 16000, count, 16000};
}

static void what_is_no_voice_is_undecided(void **state) {
    (void)state;
    const sound sounds[] = {silence(3),
                            scaled(silence(3), 1, 0.5F),
                            with_hiss(silence(3), 0.2F, 1),
                            with_hiss(silence(3), 3e-5F, 1),
                            with_hiss(silence(3), 1e-30F, 1),
                            rumble(),
                            tones(50, 0, 20, 0),
                            tones(120, 0, 30, 0),
                            tones(440, 0, 1, 0),
                            tones(1000, 0, 1, 0.25),
                            tones(697, 1209, 1, 0.1),
                            tones(350, 440, 1, 0),
                            clicks(3200),
                            clicks(160),
                            music(1, 12, 1),
                            music(2, 4, 1),
                            music(3, 16, 0),
                            thin(music(4, 12, 1)),
                            first_samples(0),
                            first_samples(1),
                            first_samples(350)};
    const spkv_strategy *strategy;
    EACH_STRATEGY (strategy) {
        const spkv_setup *setup = setup_of(strategy, "");
        spkv_voiceprint *reader = enroll_speaker(setup, READER), *none;
        spkv_gallery *gallery;
        spkv_enrollment *enrollment;
        OK(spkv_gallery_create, setup, &gallery);
        OK(spkv_gallery_add, gallery, "reader", reader);
        OK(spkv_enrollment_create, setup, NULL, &enrollment);
        for (size_t i = 0; i < COUNT_OF(sounds); i++) {
            spkv_session *session = hear(setup, sounds[i]);
            spkv_result results[2] = {{.size = sizeof *results}, {.size = sizeof *results}};
            uint64_t count;
            OK(spkv_session_verify, session, reader, &results[0]);
            OK(spkv_session_identify, session, gallery, &results[1], 1, &count);
            for (int r = 0; r < 2; r++)
                if (results[r].decision != SPKV_UNDECIDED ||
                    results[r].reason != SPKV_REASON_NO_SPEECH || !isnan(results[r].score))
                    fail_msg("%s heard speech in sound %zu", strategy->name, i);
            EXPECT(SPKV_ERROR_TOO_LITTLE, spkv_enrollment_add_session, enrollment, session);
            spkv_session_free(session);
        }
        EXPECT(SPKV_ERROR_TOO_LITTLE, spkv_enrollment_finish, enrollment, &none);
        spkv_enrollment_free(enrollment);
        spkv_gallery_free(gallery);
        spkv_voiceprint_free(reader);
    }
}

static void bad_samples_are_named_and_leave_no_trace(void **state) {
    (void)state;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    sound good = speech(READER, 4), bad = scaled(good, 1, 0);
    spkv_session *session = hear(NULL, silence(0));
    OK(spkv_session_reset, session);
    const float values[] = {NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        bad.samples[30000] = values[i];
        EXPECT(SPKV_ERROR_AUDIO, spkv_session_feed, session, bad.samples, bad.count);
        assert_message("sample 30000 is NaN or infinite");
    }
    EXPECT(SPKV_ERROR_AUDIO, spkv_session_feed, session, scaled(good, 32768, 0).samples,
           good.count);
    assert_message("16-bit scale");
    spkv_result result = {.size = sizeof result};
    OK(spkv_session_feed, session, good.samples, good.count);
    OK(spkv_session_finish, session);
    OK(spkv_session_verify, session, reader, &result);
    assert_close(result.score, verify_sound(NULL, reader, good).score, 0);
    spkv_session_free(session);
    spkv_voiceprint_free(reader);
}

static sound in_16_bits(sound clip) {
    for (size_t i = 0; i < clip.count; i++)
        clip.samples[i] = fmaxf(fminf(roundf(clip.samples[i] * 32768), 32767), -32768) / 32768;
    return clip;
}

static void a_voice_is_heard_over_music_or_a_crowd(void **state) {
    (void)state;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    sound clip = speech(READER, 3);
    double alone = verify_sound(NULL, reader, clip).speech_seconds;
    const sound rivals[] = {music(1, 12, 1), crowd(1)};
    for (size_t i = 0; i < COUNT_OF(rivals); i++) {
        sound both = scaled(clip, 1, 0);
        mix_in(both, rivals[i], 0, level_of(clip) * pow(10, -5.0 / 20));
        assert_close(verify_sound(NULL, reader, both).speech_seconds, alone, 0.2 * alone);
    }
    spkv_voiceprint_free(reader);
}

/* A crowd may pass for a voice in noise, since that must still be heard. */
static void a_crowd_does_not_enrol(void **state) {
    (void)state;
    spkv_enrollment *enrollment;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER), *none;
    OK(spkv_enrollment_create, NULL, NULL, &enrollment);
    for (uint64_t seed = 1; seed <= 6; seed++) {
        spkv_session *session = hear(NULL, seed % 2 ? crowd(seed) : thin(crowd(seed)));
        spkv_result result = {.size = sizeof result};
        EXPECT(SPKV_ERROR_TOO_LITTLE, spkv_enrollment_add_session, enrollment, session);
        OK(spkv_session_verify, session, reader, &result);
        assert_int_not_equal(result.decision, SPKV_ACCEPT);
        spkv_session_free(session);
    }
    spkv_voiceprint_free(reader);
    EXPECT(SPKV_ERROR_TOO_LITTLE, spkv_enrollment_finish, enrollment, &none);
    spkv_enrollment_free(enrollment);
}

static void music_before_or_after_speech_is_left_out(void **state) {
    (void)state;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    sound clip = thin(speech(READER, 3)), tune = thin(music(1, 12, 1));
    spkv_result alone = verify_sound(NULL, reader, clip);
    const sound calls[] = {joined(tune, clip), joined(clip, tune)};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        spkv_result result = verify_sound(NULL, reader, calls[i]);
        assert_close(result.speech_seconds, alone.speech_seconds, 0.4);
        assert_close(result.raw_score, alone.raw_score, 0.05);
    }
    spkv_voiceprint_free(reader);
}

/* The loudest 0.3 s of each clip stands for a tightly cut word. */
static sound loudest_word(sound clip) {
    sound word = {clip.samples, 4800, clip.rate};
    for (size_t start = 0; start + word.count <= clip.count; start += 800) {
        sound other = {clip.samples + start, word.count, clip.rate};
        if (level_of(other) > level_of(word)) word = other;
    }
    return word;
}

static void a_thin_quiet_word_is_a_voice(void **state) {
    (void)state;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    for (int i = 0; i < 2 * CLIPS_EACH; i++) {
        sound word = thin(loudest_word(speech(i % 2, i / 2)));
        sound quiet = in_16_bits(scaled(word, (float)(3e-4 / level_of(word)), 0));
        if (!(verify_sound(NULL, reader, quiet).speech_seconds >= 0.15))
            fail_msg("word %d was not heard", i);
    }
    spkv_voiceprint_free(reader);
}

static spkv_result verify_stereo(const spkv_setup *setup, const spkv_voiceprint *voiceprint,
                                 sound clip, float left, float right) {
    float *both = scratch(2 * clip.count, sizeof *both);
    for (size_t i = 0; i < 2 * clip.count; i++)
        both[i] = clip.samples[i / 2] * (i % 2 ? right : left);
    spkv_session *session;
    spkv_result result = {.size = sizeof result};
    OK(spkv_session_create, setup,
       (&(spkv_audio_format){sizeof(spkv_audio_format), clip.rate, 2, SPKV_F32}), &session);
    OK(spkv_session_feed, session, both, clip.count);
    OK(spkv_session_finish, session);
    OK(spkv_session_verify, session, voiceprint, &result);
    spkv_session_free(session);
    return result;
}

static void the_same_speech_scores_the_same(void **state) {
    (void)state;
    sound clip = speech(READER, 3), pause = silence(60), room = with_hiss(pause, 0.001F, 4);
    sound start = {clip.samples, 46000, clip.rate},
          rest = {clip.samples + start.count, clip.count - start.count, clip.rate};
    const sound forms[] = {resampled(clip, 22050),
                           resampled(clip, 44100),
                           resampled(clip, 48000),
                           resampled(clip, 96000),
                           in_16_bits(scaled(clip, 0.0316F, 0)),
                           scaled(clip, 1, 0.2F),
                           scaled(clip, -1, 0),
                           {clip.samples + 4000, clip.count - 4000, clip.rate},
                           joined(pause, clip),
                           joined(clip, pause),
                           joined(joined(start, pause), rest),
                           joined(room, clip),
                           joined(clip, room),
                           joined(joined(start, room), rest)};
    const float stereo[][2] = {{1, 1}, {1, 0}, {0, 1}, {1, -1}};
    const spkv_strategy *strategy;
    EACH_STRATEGY (strategy) {
        const spkv_setup *setup = setup_of(strategy, "");
        spkv_voiceprint *reader = enroll_speaker(setup, READER);
        spkv_result usual = verify_sound(setup, reader, clip);
        double plain = usual.raw_score;
        assert_true(usual.llr > 0 && (usual.decision == SPKV_ACCEPT || !strategy->embed));
        /* Its noise model is made from the pauses, so it feels the loss of a lead-in more. */
        bool feels_pauses = strcmp(strategy->name, "reliable-selection") == 0;
        sound other = feels_pauses ? distant_stranger() : speech(CARD_PLAYER, 3);
        double gap = plain - verify_sound(setup, reader, other).raw_score;
        double allowed = feels_pauses ? 0.08 : 0.05;
        for (size_t i = 0; i < COUNT_OF(forms) + COUNT_OF(stereo); i++) {
            const float *gains = stereo[i < COUNT_OF(forms) ? 0 : i - COUNT_OF(forms)];
            spkv_result result = i < COUNT_OF(forms)
                                     ? verify_sound(setup, reader, forms[i])
                                     : verify_stereo(setup, reader, clip, gains[0], gains[1]);
            if ((result.decision != SPKV_ACCEPT && result.decision != usual.decision) ||
                !(fabs(result.raw_score - plain) <= allowed * gap) || result.narrowband)
                fail_msg("%s, form %zu: %s with %g, against %g and a gap of %g", strategy->name, i,
                         spkv_decision_name(result.decision), result.raw_score, plain, gap);
        }
        spkv_voiceprint_free(reader);
    }
}

static void narrowband_is_recognised_and_meets_wideband(void **state) {
    (void)state;
    spkv_enrollment *enrollment;
    spkv_voiceprint *wide = enroll_speaker(NULL, READER), *narrow;
    OK(spkv_enrollment_create, NULL, NULL, &enrollment);
    spkv_session *take = hear(NULL, resampled(speech(READER, 0), 8000));
    OK(spkv_enrollment_add_session, enrollment, take);
    OK(spkv_enrollment_finish, enrollment, &narrow);
    for (int speaker = READER; speaker <= CARD_PLAYER; speaker++) {
        sound call = resampled(speech(speaker, 3), 8000);
        const sound calls[] = {call, in_16_bits(resampled(call, 16000))};
        for (size_t i = 0; i < 2 * COUNT_OF(calls); i++) {
            spkv_result result = verify_sound(NULL, i % 2 ? narrow : wide, calls[i / 2]);
            assert_true(result.narrowband);
            assert_int_equal(result.decision == SPKV_ACCEPT, speaker == READER);
        }
        assert_int_equal(verify_sound(NULL, narrow, speech(speaker, 3)).decision == SPKV_ACCEPT,
                         speaker == READER);
    }
    spkv_session_free(take);
    spkv_enrollment_free(enrollment);
    spkv_voiceprint_free(wide);
    spkv_voiceprint_free(narrow);
}

static void heavy_clipping_is_undecided(void **state) {
    (void)state;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    spkv_result result = verify_sound(NULL, reader, in_16_bits(scaled(speech(READER, 3), 60, 0)));
    assert_int_equal(result.decision, SPKV_UNDECIDED);
    assert_int_equal(result.reason, SPKV_REASON_CLIPPED);
    spkv_voiceprint_free(reader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_no_voice_is_undecided),
        cmocka_unit_test(bad_samples_are_named_and_leave_no_trace),
        cmocka_unit_test(a_voice_is_heard_over_music_or_a_crowd),
        cmocka_unit_test(a_crowd_does_not_enrol),
        cmocka_unit_test(music_before_or_after_speech_is_left_out),
        cmocka_unit_test(a_thin_quiet_word_is_a_voice),
        cmocka_unit_test(the_same_speech_scores_the_same),
        cmocka_unit_test(narrowband_is_recognised_and_meets_wideband),
        cmocka_unit_test(heavy_clipping_is_undecided)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
