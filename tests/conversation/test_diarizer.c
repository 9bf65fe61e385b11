/* Who spoke when, through the public calls. */
#include "support.h"

enum { RATE = 16000, MOST_TURNS = 64, TRUE_TURNS = 5 };

typedef struct {
    spkv_diarizer *diarizer;
    uint32_t speakers;
    uint64_t count;
    spkv_turn turns[MOST_TURNS];
} outcome;

static outcome diarize_in_chunks(sound clip, uint32_t speakers, size_t chunk) {
    outcome found = {.turns[0].size = sizeof(spkv_turn)};
    spkv_audio_format format = format_of(clip);
    OK(spkv_diarizer_create, NULL, &format, speakers, &found.diarizer);
    for (size_t at = 0; at < clip.count; at += chunk)
        OK(spkv_diarizer_feed, found.diarizer, clip.samples + at,
           clip.count - at < chunk ? clip.count - at : chunk);
    OK(spkv_diarizer_finish, found.diarizer, &found.speakers, &found.count);
    OK(spkv_diarizer_turns, found.diarizer, found.turns, MOST_TURNS);
    return found;
}

static outcome diarize(sound clip) { return diarize_in_chunks(clip, 0, clip.count + 1); }

static uint32_t speakers_in(sound clip, uint32_t wanted) {
    outcome found = diarize_in_chunks(clip, wanted, clip.count + 1);
    spkv_diarizer_free(found.diarizer);
    return found.speakers;
}

/* The reader has the even turns. The first three of the reader's clips are enrolled, so the last
 * two turns of theirs are new words. */
static sound true_turn(int turn) {
    if (turn % 2 == 0) return speech(READER, 2 + turn / 2);
    if (turn == 1) return joined(speech(CARD_PLAYER, 0), speech(CARD_PLAYER, 4));
    return joined(speech(CARD_PLAYER, 1), joined(speech(CARD_PLAYER, 2), speech(CARD_PLAYER, 3)));
}

static sound dialogue(void) {
    sound all = true_turn(0);
    for (int turn = 1; turn < TRUE_TURNS; turn++) all = joined(all, true_turn(turn));
    return all;
}

static sound monologue(void) {
    sound all = speech(READER, 0);
    for (int clip = 1; clip < CLIPS_EACH; clip++) all = joined(all, speech(READER, clip));
    return all;
}

static void assert_follows_dialogue(const outcome *found, double rate, double start) {
    assert_int_equal(found->speakers, 2);
    for (int turn = 0; turn < TRUE_TURNS; turn++) {
        double end = start + (double)true_turn(turn).count / RATE, own = 0, other = 0;
        for (const spkv_turn *next = found->turns; next < found->turns + found->count; next++) {
            double shared = fmin((double)next->end_sample / rate, end) -
                            fmax((double)next->first_sample / rate, start);
            *(next->speaker == (uint32_t)turn % 2 ? &own : &other) += fmax(shared, 0);
        }
        assert_true(own > 0.7 * (end - start));
        assert_true(other < 0.25);
        start = end;
    }
    for (uint64_t i = 0; i < found->count; i++) {
        assert_true(found->turns[i].first_sample < found->turns[i].end_sample);
        assert_true(i == 0 || found->turns[i - 1].end_sample <= found->turns[i].first_sample);
    }
}

static void it_follows_a_dialogue_at_any_rate_and_after_silence(void **state) {
    (void)state;
    const uint32_t rates[] = {8000, 44100};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        outcome found = diarize(resampled(joined(silence(20), dialogue()), rates[i]));
        assert_follows_dialogue(&found, rates[i], 20);
        spkv_diarizer_free(found.diarizer);
    }
}

static void chunks_change_nothing(void **state) {
    (void)state;
    sound clip = dialogue();
    outcome whole = diarize(clip), chunked = diarize_in_chunks(clip, 0, 97);
    assert_follows_dialogue(&whole, RATE, 0);
    assert_int_equal(whole.count, chunked.count);
    assert_memory_equal(whole.turns, chunked.turns, sizeof whole.turns);
    spkv_diarizer_free(whole.diarizer);
    spkv_diarizer_free(chunked.diarizer);
}

static void it_counts_speakers_unless_it_is_told(void **state) {
    (void)state;
    assert_int_equal(speakers_in(monologue(), 0), 1);
    assert_int_equal(speakers_in(speech(CARD_PLAYER, 0), 0), 1);
    assert_int_equal(speakers_in(dialogue(), 1), 1);
    assert_int_equal(speakers_in(dialogue(), 3), 3);
    sound one_piece = speech(READER, 0);
    one_piece.count = RATE * 5 / 4;
    assert_int_equal(speakers_in(one_piece, 5), 1);
}

static void a_message_on_a_loop_is_one_speaker(void **state) {
    (void)state;
    sound message = joined(speech(READER, 0), silence(0.123)), loop = message;
    for (int i = 0; i < 5; i++) loop = joined(loop, message);
    assert_int_equal(speakers_in(with_hiss(loop, 1e-3F, 1), 0), 1);
}

static void without_speech_there_is_nobody(void **state) {
    (void)state;
    assert_int_equal(speakers_in(silence(0), 0), 0);
    assert_int_equal(speakers_in(silence(3), 2), 0);
    assert_int_equal(speakers_in(with_hiss(silence(12), 0.1F, 1), 0), 0);
}

/* As from the next room: its echoes are louder than itself. */
static sound echoing(sound clip) {
    sound far = scaled(clip, 1, 0);
    const size_t delays[] = {331, 587, 863, 1201};
    for (size_t d = 0; d < COUNT_OF(delays); d++)
        for (size_t i = delays[d]; i < far.count; i++)
            far.samples[i] = 0.7F * (far.samples[i] + far.samples[i - delays[d]]);
    return far;
}

static void a_faint_caller_counts_and_distant_talk_does_not(void **state) {
    (void)state;
    sound near = joined(speech(READER, 0), speech(READER, 2));
    sound other = joined(true_turn(1), true_turn(3));
    sound distant = with_hiss(echoing(other), 0.02F, 1);
    assert_int_equal(speakers_in(joined(near, scaled(other, 0.01F, 0)), 0), 2);
    assert_int_equal(speakers_in(joined(near, distant), 0), 2);
    assert_int_equal(speakers_in(joined(near, scaled(distant, 0.01F, 0)), 0), 1);
}

static spkv_result verify_speaker(const outcome *found, uint32_t speaker,
                                  const spkv_voiceprint *voiceprint) {
    spkv_session *session;
    spkv_result result = {.size = sizeof result};
    OK(spkv_diarizer_session, found->diarizer, speaker, &session);
    OK(spkv_session_verify, session, voiceprint, &result);
    spkv_session_free(session);
    return result;
}

static void each_speaker_is_verified_alone(void **state) {
    (void)state;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    outcome found = diarize(dialogue());
    spkv_result first = verify_speaker(&found, 0, reader);
    spkv_result second = verify_speaker(&found, 1, reader);
    assert_int_equal(first.decision, SPKV_ACCEPT);
    spkv_result alone = verify_sound(NULL, reader, joined(true_turn(1), true_turn(3)));
    assert_close(second.raw_score, alone.raw_score, 0.03);
    assert_close(second.speech_seconds, alone.speech_seconds, 0.3);
    assert_true(second.is_final && second.first_sample >= true_turn(0).count);
    spkv_diarizer_free(found.diarizer);
    spkv_voiceprint_free(reader);
}

static void a_lone_speakers_session_is_that_of_the_recording(void **state) {
    (void)state;
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    sound clip = joined(speech(READER, 3), speech(READER, 4));
    outcome found = diarize(clip);
    spkv_result direct = verify_sound(NULL, reader, clip), kept = verify_speaker(&found, 0, reader);
    assert_close(kept.raw_score, direct.raw_score, 0.01);
    assert_close(kept.speech_seconds, direct.speech_seconds, 1e-6);
    assert_close(kept.snr_db, direct.snr_db, 1e-3);
    assert_int_equal(kept.end_sample, direct.end_sample);
    spkv_diarizer_free(found.diarizer);

    sound loud = scaled(clip, 60, 0);
    for (size_t i = 0; i < loud.count; i++) loud.samples[i] = fmaxf(fminf(loud.samples[i], 1), -1);
    assert_int_equal(verify_sound(NULL, reader, loud).reason, SPKV_REASON_CLIPPED);
    found = diarize(loud);
    assert_int_equal(verify_speaker(&found, 0, reader).reason, SPKV_REASON_CLIPPED);
    spkv_diarizer_free(found.diarizer);
    spkv_voiceprint_free(reader);
}

/* A strategy whose embedding is the mean of its cepstra. */
enum { CEPSTRA = 12 };

static spkv_status plan_means(const spkv_context *context, spkv_plan *sizes) {
    (void)context;
    sizes->state = sizes->payload = sizeof(float) * CEPSTRA;
    sizes->embedding = CEPSTRA;
    return SPKV_OK;
}

static void add_cepstra(const spkv_context *context, void *state, const spkv_frames *frames) {
    for (uint32_t t = 0; t < frames->count; t++)
        for (uint32_t c = 0; c < CEPSTRA; c++)
            ((float *)state)[c] +=
                frames->speech[t] * frames->features[t * context->model->dimension + c];
}

static void copy_sums(const spkv_context *context, const void *state, void *payload) {
    (void)context;
    memcpy(payload, state, sizeof(float) * CEPSTRA);
}

static spkv_status embed_sums(const spkv_context *context, const void *payload, float *embedding) {
    copy_sums(context, payload, embedding);
    return SPKV_OK;
}

static void a_strategy_of_ones_own_gets_its_features(void **state) {
    (void)state;
    static const spkv_strategy means = {.size = sizeof means,
                                        .name = "means",
                                        .model = "full-band",
                                        .plan = plan_means,
                                        .feed = add_cepstra,
                                        .enroll = copy_sums,
                                        .embed = embed_sums};
    const spkv_setup *setup = setup_of(&means, "");
    sound clip = dialogue();
    spkv_audio_format format = format_of(clip);
    outcome found;
    spkv_session *sessions[2] = {hear(setup, clip)};
    OK(spkv_diarizer_create, setup, &format, 1, &found.diarizer);
    OK(spkv_diarizer_feed, found.diarizer, clip.samples, clip.count);
    OK(spkv_diarizer_finish, found.diarizer, &found.speakers, &found.count);
    OK(spkv_diarizer_session, found.diarizer, 0, &sessions[1]);
    float vectors[2][CEPSTRA];
    for (int i = 0; i < 2; i++) {
        OK(spkv_session_embedding, sessions[i], vectors[i], CEPSTRA, &(uint32_t){0});
        spkv_session_free(sessions[i]);
    }
    for (int c = 0; c < CEPSTRA; c++) assert_close(vectors[1][c], vectors[0][c], 0.01);
    spkv_diarizer_free(found.diarizer);
}

static void a_later_releases_turns_are_filled(void **state) {
    (void)state;
    struct {
        spkv_turn turn;
        uint64_t later;
    } wide[MOST_TURNS] = {{.turn.size = sizeof *wide, .later = 7}};
    outcome found = diarize(dialogue());
    OK(spkv_diarizer_turns, found.diarizer, &wide->turn, MOST_TURNS);
    assert_int_equal(wide[0].later, 7);
    assert_int_equal(wide[2].turn.end_sample, found.turns[2].end_sample);
    EXPECT(SPKV_ERROR_ARGUMENT, spkv_diarizer_turns, found.diarizer, found.turns, found.count - 1);
    spkv_diarizer_free(found.diarizer);
}

static void misuse_is_named_and_changes_nothing(void **state) {
    (void)state;
    sound clip = speech(READER, 1);
    spkv_audio_format format = format_of(clip);
    spkv_diarizer *diarizer;
    spkv_session *session;
    uint32_t speakers;
    uint64_t turns;
    EXPECT(SPKV_ERROR_UNSUPPORTED, spkv_diarizer_create,
           setup_of(spkv_strategy_find("full-band"), ""), &format, 0, &diarizer);
    assert_message("embeddings");
    EXPECT(SPKV_ERROR_LIMIT, spkv_diarizer_create, NULL, &format, 65, &diarizer);
    EXPECT(SPKV_ERROR_ARGUMENT, spkv_diarizer_create, NULL, NULL, 0, &diarizer);
    assert_null(diarizer);

    OK(spkv_diarizer_create, NULL, &format, 0, &diarizer);
    EXPECT(SPKV_ERROR_STATE, spkv_diarizer_turns, diarizer, NULL, 0);
    EXPECT(SPKV_ERROR_STATE, spkv_diarizer_session, diarizer, 0, &session);
    EXPECT(SPKV_ERROR_AUDIO, spkv_diarizer_feed, diarizer, &(float){NAN}, 1);
    EXPECT(SPKV_ERROR_ARGUMENT, spkv_diarizer_feed, diarizer, NULL, 1);
    EXPECT(SPKV_ERROR_LIMIT, spkv_diarizer_feed, diarizer, clip.samples, 24ULL * 3600 * RATE + 1);
    OK(spkv_diarizer_feed, diarizer, clip.samples, clip.count);
    for (int again = 0; again < 2; again++) {
        OK(spkv_diarizer_finish, diarizer, &speakers, &turns);
        assert_true(speakers == 1 && turns == 1);
    }
    EXPECT(SPKV_ERROR_STATE, spkv_diarizer_feed, diarizer, clip.samples, 1);
    EXPECT(SPKV_ERROR_ARGUMENT, spkv_diarizer_session, diarizer, 1, &session);
    spkv_diarizer_free(diarizer);
    spkv_diarizer_free(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_follows_a_dialogue_at_any_rate_and_after_silence),
        cmocka_unit_test(chunks_change_nothing),
        cmocka_unit_test(it_counts_speakers_unless_it_is_told),
        cmocka_unit_test(a_message_on_a_loop_is_one_speaker),
        cmocka_unit_test(without_speech_there_is_nobody),
        cmocka_unit_test(a_faint_caller_counts_and_distant_talk_does_not),
        cmocka_unit_test(each_speaker_is_verified_alone),
        cmocka_unit_test(a_lone_speakers_session_is_that_of_the_recording),
        cmocka_unit_test(a_strategy_of_ones_own_gets_its_features),
        cmocka_unit_test(a_later_releases_turns_are_filled),
        cmocka_unit_test(misuse_is_named_and_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
