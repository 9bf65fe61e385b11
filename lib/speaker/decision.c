#include "speaker/decision.h"

#include <math.h>

#include "calibration/peers.h"

enum { STOPPED_FRAMES = 70 };

#define LEAST_SECONDS 0.25
#define FIRST_CHECKPOINT_SECONDS 1.0
#define MOST_CLIPPED 0.25
/* The voice is then no louder than the quietest tenth of its surroundings. */
#define LEAST_SNR_DB 0.5
/* Below this, noise may have hidden the right words. */
#define LEAST_WORDS_SNR_DB 6.0
/* The first final result gets the rest of the rate. Running results and later utterances rest on
 * one growing body of speech, and are held to this share. */
#define LATER_SHARE 0.1
#define MOST_NEEDED_SECONDS 5.0

spkv_status spkv_session_try(spkv_session *session, const spkv_voiceprint *voiceprint,
                             bool as_enrolled, const trial **attempt, spkv_error *error) {
    const engine *core = &session->core;
    const voiceprint_fields *fields = &voiceprint->fields;
    last_claim *last = &session->last;
    const void *payload = as_enrolled ? fields->enrolled : fields->payload;
    uint64_t checksum = voiceprint->checksum + (payload != fields->payload);
    *attempt = &last->attempt;
    if (!last->prepared || last->checksum != checksum) {
        last->prepared = false;
        last->row.table.count = 0;
        TRY(spkv_claim_prepare(core, fields, payload, spkv_engine_cohort(core), &last->row,
                               last->summary, error));
        *last = (last_claim){true, checksum, 0, last->row, last->summary};
    }
    /* A phrase is sought beyond the checkpoint that the serial stands for. */
    if (last->serial == session->seen.serial && !fields->phrase) return SPKV_OK;
    claim claimed = {last->summary, &last->row.table, 0, payload};
    float raw_score;
    last->serial = 0;
    TRY(spkv_claim_score(session, &claimed, &raw_score, error));
    TRY(spkv_claim_trial(session, &claimed, raw_score, &last->attempt, error));
    last->serial = session->seen.serial;
    return SPKV_OK;
}

spkv_result spkv_session_describe(const spkv_session *session) {
    const evidence *seen = &session->seen;
    const speech_gate *gate = &session->gate;
    spkv_result result = {.size = sizeof result,
                          .speaker_stopped = gate->heard_speech && gate->pause >= STOPPED_FRAMES,
                          .score = NAN,
                          .raw_score = NAN,
                          .llr = NAN,
                          .speech_seconds = seen->quality.seconds,
                          .snr_db = seen->quality.snr_db,
                          .narrowband = seen->quality.narrowband > 0,
                          .is_final = session->finished};
    const follower *follow = session->follow;
    if (follow) {
        result.still_talking = result.speech_seconds > 0 && !result.speaker_stopped &&
                               !follow->in_doubt && !follow->hears_ignored;
        result.changes = follow->changes;
        result.change_sample = spkv_frontend_frame_start(session->front, follow->change_frame);
    }
    if (result.speech_seconds == 0) {
        bool waiting =
            !session->finished && gate->heard_speech && gate->settled && seen->end_row == 0;
        result.reason = waiting ? SPKV_REASON_NEEDS_MORE_SPEECH : SPKV_REASON_NO_SPEECH;
        if (waiting)
            result.needed_seconds =
                FIRST_CHECKPOINT_SECONDS - (double)gate->settled / FRAMES_PER_SECOND;
        return result;
    }
    result.first_sample = spkv_frontend_frame_start(session->front, seen->sums.first_frame);
    result.end_sample = spkv_frontend_frame_end(session->front, seen->sums.last_frame);
    if (result.speech_seconds < LEAST_SECONDS) {
        result.reason = SPKV_REASON_NEEDS_MORE_SPEECH;
        result.needed_seconds = LEAST_SECONDS - result.speech_seconds;
    } else if (seen->clipped_share > MOST_CLIPPED) {
        result.reason = SPKV_REASON_CLIPPED;
    } else if (result.snr_db < LEAST_SNR_DB) {
        result.reason = SPKV_REASON_TOO_NOISY;
    } else if (!session->core.calibration) {
        result.reason = SPKV_REASON_UNCALIBRATED;
    }
    /* Voices on one channel come last, since a pass phrase can lift that reason. */
    bool several = seen->heard.count > spkv_session_voices(session);
    if (several && result.reason == SPKV_REASON_NONE) result.reason = SPKV_REASON_SEVERAL_VOICES;
    return result;
}

double spkv_session_rate(const spkv_session *session) {
    bool first_final = session->finished && !session->earlier_utterances;
    /* Each turn and each voice is another try. So is each window, though one person's are alike. */
    double turn = session->earlier_turns + 1.0, tries = turn * turn * spkv_session_voices(session);
    if (session->window) tries *= sqrt(fmax((double)session->seen.end_row / session->window, 1));
    return session->core.settings[SETTING_FALSE_ACCEPT] *
           (first_final ? 1 - LATER_SHARE : LATER_SHARE) / tries;
}

verdict_rule spkv_session_rule(const spkv_session *session, size_t candidates, float peer_level) {
    if (!session->core.calibration) return (verdict_rule){0};
    const score_map *map = &session->core.calibration->map;
    /* The best of many is that much less evidence that any of them is speaking. */
    double reject_below = session->finished ? map->reject_below : map->other_voice_below;
    return (verdict_rule){site_penalty(map, peer_level),
                          spkv_map_threshold(map, spkv_session_rate(session) / (double)candidates),
                          reject_below + log((double)candidates)};
}

static void refuse_words(const spkv_session *session, spkv_result *result) {
    if (result->reason != SPKV_REASON_NONE && result->reason != SPKV_REASON_UNCALIBRATED) return;
    if (!session->finished) {
        result->reason = SPKV_REASON_NEEDS_MORE_SPEECH;
        result->needed_seconds = FIRST_CHECKPOINT_SECONDS;
    } else if (result->snr_db < LEAST_WORDS_SNR_DB) {
        result->reason = SPKV_REASON_TOO_NOISY;
    } else {
        result->decision = SPKV_REJECT;
        result->reason = SPKV_REASON_WRONG_PHRASE;
    }
}

void spkv_session_decide(const spkv_session *session, const trial *attempt, verdict_rule rule,
                         spkv_result *result) {
    result->raw_score = attempt->score;
    result->score = normalised_score(attempt);
    /* A pass phrase is judged by itself, whoever else speaks before or after it. */
    if (result->reason == SPKV_REASON_SEVERAL_VOICES && !spkv_session_mixes_talkers(session) &&
        attempt->test.seconds < session->seen.side.seconds)
        result->reason = SPKV_REASON_NONE;
    if (lacks_phrase(attempt)) refuse_words(session, result);
    if (!session->core.calibration) return;
    const score_map *map = &session->core.calibration->map;
    bool has_unknown_takes = !spkv_map_knows_takes(map, attempt);
    /* A cohort that says no pass phrases would only blur the scores of one. */
    if (has_unknown_takes) result->score = attempt->score;
    double llr = result->llr = spkv_map_llr(map, attempt) - rule.penalty;
    if (result->reason != SPKV_REASON_NONE) return;
    /* Odd audio can still match, but its failing to says nothing of the speaker. */
    bool familiar = spkv_map_knows_enrolment(map, attempt) &&
                    (llr > rule.accept_from || spkv_map_knows_side(map, &attempt->test));
    if (!isfinite(llr) || has_unknown_takes) {
        result->reason = SPKV_REASON_UNCALIBRATED;
    } else if (!familiar) {
        result->reason = SPKV_REASON_UNFAMILIAR_AUDIO;
    } else if (llr > rule.accept_from) {
        result->decision = SPKV_ACCEPT;
    } else if (llr >= rule.reject_below) {
        result->reason = SPKV_REASON_NEEDS_MORE_SPEECH;
        result->needed_seconds = CLAMP(result->speech_seconds, 1, MOST_NEEDED_SECONDS);
    } else {
        result->decision = SPKV_REJECT;
    }
}

spkv_status spkv_session_judge(spkv_session *session, const spkv_voiceprint *voiceprint,
                               float peer_level, spkv_result *result, spkv_error *error) {
    REQUIRE(session != NULL && voiceprint != NULL);
    TRY(spkv_engine_check_voiceprint(&session->core, voiceprint, error));
    TRY(spkv_session_gather(session, error));
    if (!session->finished) TRY(spkv_passphrase_focus(session, voiceprint->fields.phrase, error));
    spkv_result found = spkv_session_describe(session);
    if (found.speech_seconds > 0) {
        const trial *attempt;
        TRY(spkv_session_try(session, voiceprint, false, &attempt, error));
        spkv_session_decide(session, attempt, spkv_session_rule(session, 1, peer_level), &found);
    }
    WRITE_STRUCT(result, &found);
    return SPKV_OK;
}

bool spkv_result_is_better(const spkv_result *result, const spkv_result *other) {
    bool accepts = result->decision == SPKV_ACCEPT;
    return accepts == (other->decision == SPKV_ACCEPT) ? result->llr > other->llr : accepts;
}

spkv_status spkv_session_ask(spkv_session *session, voice_question ask, const void *question,
                             spkv_result *answer, spkv_error *error) {
    spkv_status status = ask(session, question, answer, error);
    int voices = spkv_session_voices(session), chosen = 0;
    spkv_result best = {.decision = answer->decision, .llr = answer->llr};
    for (int voice = 1; status == SPKV_OK && voice < voices; voice++) {
        session->voice = voice;
        status = ask(session, question, answer, error);
        if (!spkv_result_is_better(answer, &best)) continue;
        best = (spkv_result){.decision = answer->decision, .llr = answer->llr};
        chosen = voice;
    }
    session->voice = chosen;
    if (status == SPKV_OK && chosen < voices - 1) status = ask(session, question, answer, error);
    session->voice = 0;
    if (status != SPKV_OK) answer->decision = SPKV_UNDECIDED;
    return status;
}

static spkv_status verify(spkv_session *session, const void *voiceprint, spkv_result *result,
                          spkv_error *error) {
    return spkv_session_judge(session, voiceprint, -INFINITY, result, error);
}

spkv_status spkv_session_verify(spkv_session *session, const spkv_voiceprint *voiceprint,
                                spkv_result *result, spkv_error *error) {
    REQUIRE_STRUCT(result);
    /* A caller who ignores the status must not find an earlier accept here. */
    result->decision = SPKV_UNDECIDED;
    REQUIRE(session != NULL);
    return spkv_session_ask(session, verify, voiceprint, result, error);
}
