/* Judging: from a session's evidence and a voiceprint to a result. */
#include <math.h>
#include <string.h>

#include "speaker/session.h"

enum { STOPPED_FRAMES = 70 };

#define LEAST_SECONDS 0.25
#define FIRST_CHECKPOINT_SECONDS 1.0
#define MOST_CLIPPED 0.25
/* The voice is then no louder than the quietest tenth of its surroundings. */
#define LEAST_SNR_DB 0.5
/* A caller may take any of many running results, so each gets only a share of the rate. */
#define RUNNING_SHARE 0.1
#define EARLY_REJECT_LLR (-7.0)

static spkv_status score_row(spkv_session *session) {
    claim *last = &session->last;
    float cosines[CHANNEL_STEP];
    spkv_cosines(&last->row.table, session->core.context.kernels, 0, 1, &session->seen.query,
                 cosines);
    last->raw_score = cosines[0];
    last->score = as_norm(cosines[0], last->norm, session->seen.norm);
    return isfinite(last->score) ? SPKV_OK : SPKV_ERROR_DAMAGED;
}

spkv_status spkv_session_score_payload(spkv_session *session, const void *payload,
                                       spkv_error *error) {
    const engine *core = &session->core;
    claim *last = &session->last;
    last->known = false;
    if (core->strategy.embed) {
        last->row.table.count = 0;
        TRY(spkv_engine_add_vector(core, payload, &last->row, spkv_engine_cohort(core), &last->norm,
                                   error));
        return spkv_engine_report(core, score_row(session), error);
    }
    spkv_status status =
        core->strategy.score(&core->context.public, session->seen.state, payload, &last->raw_score);
    last->score = last->raw_score;
    if (status == SPKV_OK && !(fabs(last->score) < 1e30)) status = SPKV_ERROR_DAMAGED;
    return spkv_engine_report(core, status, error);
}

spkv_status spkv_session_score(spkv_session *session, const spkv_voiceprint *voiceprint,
                               spkv_error *error) {
    claim *last = &session->last;
    bool same = last->known && last->checksum == voiceprint->checksum;
    if (same && last->serial == session->seen.serial) return SPKV_OK;
    if (same && session->core.strategy.embed)
        TRY(spkv_engine_report(&session->core, score_row(session), error));
    else TRY(spkv_session_score_payload(session, voiceprint->fields.payload, error));
    last->known = true;
    last->checksum = voiceprint->checksum;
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
    if (result.speech_seconds == 0) {
        bool waiting = !session->finished && gate->heard_speech && seen->serial == 0;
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
    } else if (spkv_session_clipped_share(session) > MOST_CLIPPED) {
        result.reason = SPKV_REASON_CLIPPED;
    } else if (result.snr_db < LEAST_SNR_DB) {
        result.reason = SPKV_REASON_TOO_NOISY;
    } else if (!session->core.calibration) {
        result.reason = SPKV_REASON_UNCALIBRATED;
    }
    return result;
}

trial spkv_session_trial(const spkv_session *session, double score,
                         const enrolled_quality *enrolled, cohort_statistics claimed) {
    return (trial){(float)score, session->seen.quality, *enrolled,
                   (claimed.mean + session->seen.norm.mean) / 2};
}

void spkv_session_decide(const spkv_session *session, const enrolled_quality *enrolled,
                         cohort_statistics claimed, size_t candidates, spkv_result *result) {
    if (!session->core.calibration) return;
    const score_map *map = &session->core.calibration->map;
    trial attempt = spkv_session_trial(session, result->score, enrolled, claimed);
    result->llr = spkv_map_llr(map, &attempt);
    if (result->reason != SPKV_REASON_NONE) return;
    double rate = session->core.settings[SETTING_FALSE_ACCEPT] / (double)candidates;
    if (isinf(spkv_map_threshold(map, rate))) {
        result->reason = SPKV_REASON_GALLERY_TOO_LARGE;
        return;
    }
    if (spkv_map_accepts(map, &attempt, session->finished ? rate : rate * RUNNING_SHARE)) {
        result->decision = SPKV_ACCEPT;
    } else if (session->finished || result->llr < EARLY_REJECT_LLR) {
        result->decision = SPKV_REJECT;
    } else {
        result->reason = SPKV_REASON_NEEDS_MORE_SPEECH;
        result->needed_seconds = FIRST_CHECKPOINT_SECONDS;
    }
}

void spkv_result_store(spkv_result *results, size_t index, const spkv_result *result) {
    spkv_result *slot = ELEMENT_AT(results, index);
    slot->size = results->size;
    WRITE_STRUCT(slot, result);
}

spkv_status spkv_session_verify(spkv_session *session, const spkv_voiceprint *voiceprint,
                                spkv_result *result, spkv_error *error) {
    REQUIRE_STRUCT(result);
    /* A caller who ignores the status must not find an earlier accept here. */
    result->decision = SPKV_UNDECIDED;
    REQUIRE(session != NULL && voiceprint != NULL);
    TRY(spkv_engine_check_voiceprint(&session->core, voiceprint, error));
    TRY(spkv_session_gather(session, error));
    spkv_result found = spkv_session_describe(session);
    if (found.speech_seconds > 0) {
        TRY(spkv_session_score(session, voiceprint, error));
        found.raw_score = session->last.raw_score;
        found.score = session->last.score;
        spkv_session_decide(session, &voiceprint->quality, session->last.norm, 1, &found);
    }
    spkv_result_store(result, 0, &found);
    return SPKV_OK;
}
