/* Collecting takes of one speaker, and refusing those that do not belong. */
#include <math.h>

#include "phrase/agreement.h"
#include "speaker/decision.h"
#include "speaker/takes.h"

/* The first takes are kept whole, since only together do they show what the phrase is. */
typedef struct {
    sound_track takes[PHRASE_TAKES];
    phrase_pattern agreed, proposed; /* without the latest take, and with it */
} phrase_enrolment;

struct spkv_enrollment {
    engine core;
    spkv_session *session; /* NULL without a format */
    bool take_open;
    spkv_voiceprint *so_far; /* NULL before the first take */
    spkv_voiceprint *resumed;
    phrase_enrolment *phrase; /* NULL for a voice alone */
    int32_t last_reason;
};

spkv_status spkv_enrollment_create(const spkv_setup *setup, const spkv_audio_format *format,
                                   spkv_enrollment **enrollment, spkv_error *error) {
    REQUIRE_OUTPUT(enrollment);
    spkv_enrollment *made = spkv_alloc(1, sizeof *made);
    if (!made) return FAIL_MEMORY(error);
    spkv_status status = spkv_engine_init(&made->core, setup, error);
    made->core.settings[SETTING_WINDOW] = made->core.settings[SETTING_FOLLOW] = 0;
    if (status == SPKV_OK && made->core.settings[SETTING_PHRASE] &&
        !(made->phrase = spkv_alloc(1, sizeof *made->phrase)))
        status = FAIL_MEMORY(error);
    if (status == SPKV_OK && format)
        status = spkv_session_make(&made->core, format, &made->session, error);
    if (status == SPKV_OK) *enrollment = made;
    else spkv_enrollment_free(made);
    return status;
}

void spkv_enrollment_free(spkv_enrollment *enrollment) {
    if (!enrollment) return;
    spkv_session_free(enrollment->session);
    spkv_voiceprint_free(enrollment->so_far);
    spkv_voiceprint_free(enrollment->resumed);
    spkv_free(enrollment->phrase);
    spkv_engine_release(&enrollment->core);
    spkv_free(enrollment);
}

static spkv_voiceprint *hold(const spkv_voiceprint *voiceprint) {
    add_holder(&voiceprint->holders);
    return (spkv_voiceprint *)voiceprint;
}

spkv_status spkv_enrollment_resume(spkv_enrollment *enrollment, const spkv_voiceprint *voiceprint,
                                   spkv_error *error) {
    REQUIRE(enrollment != NULL && voiceprint != NULL);
    if (enrollment->so_far)
        return FAIL(error, SPKV_ERROR_STATE, "an enrolment resumes only before its first take");
    TRY(spkv_engine_check_voiceprint(&enrollment->core, voiceprint, error));
    const phrase_pattern *phrase = voiceprint->fields.phrase;
    if (enrollment->phrase && !phrase)
        return FAIL(error, SPKV_ERROR_MISMATCH,
                    "the voiceprint has no pass phrase; enrol afresh to give it one");
    if (phrase && !enrollment->phrase &&
        !(enrollment->phrase = spkv_alloc(1, sizeof *enrollment->phrase)))
        return FAIL_MEMORY(error);
    if (phrase) memcpy(&enrollment->phrase->agreed, phrase, pattern_size(phrase->count));
    enrollment->so_far = hold(voiceprint);
    enrollment->resumed = hold(voiceprint);
    return SPKV_OK;
}

static spkv_status check_has_format(const spkv_enrollment *enrollment, spkv_error *error) {
    if (enrollment->session) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_STATE, "the enrolment was made without an audio format");
}

spkv_status spkv_enrollment_feed(spkv_enrollment *enrollment, const void *samples, uint64_t count,
                                 spkv_error *error) {
    REQUIRE(enrollment != NULL);
    TRY(check_has_format(enrollment, error));
    TRY(spkv_session_feed(enrollment->session, samples, count, error));
    enrollment->take_open |= count > 0;
    return SPKV_OK;
}

/* Proposes a pattern with this take in it, and narrows the session's evidence to the phrase. */
static spkv_status check_words(spkv_enrollment *enrollment, spkv_session *session,
                               spkv_error *error) {
    phrase_enrolment *phrase = enrollment->phrase;
    if (!phrase) return SPKV_OK;
    phrase_listener *listener;
    TRY(spkv_passphrase_listen(session, false, &listener, error));
    uint32_t takes = enrollment->so_far ? enrollment->so_far->fields.takes : 0;
    spkv_status status;
    if (takes < PHRASE_TAKES && !enrollment->resumed) {
        phrase->takes[takes] = listener->track;
        status = spkv_phrase_agree(phrase->takes, (int)takes + 1, &listener->aligner,
                                   &phrase->proposed, error);
    } else {
        phrase->proposed = phrase->agreed;
        status = spkv_phrase_extend(&phrase->proposed, takes, &listener->track, &listener->aligner,
                                    error);
    }
    if (status != SPKV_OK) enrollment->last_reason = SPKV_REASON_WRONG_PHRASE;
    TRY(status);
    return spkv_passphrase_focus(session, &phrase->proposed, error);
}

/* A top-up must be accepted by what was resumed, or a stranger could come in a little at a time. */
static spkv_status check_top_up(const spkv_enrollment *enrollment, spkv_session *session,
                                spkv_error *error) {
    const engine *core = &enrollment->core;
    if (!enrollment->resumed || core->settings[SETTING_TRUSTED_TOP_UP]) return SPKV_OK;
    if (!session->core.calibration)
        return FAIL(error, SPKV_ERROR_UNSUPPORTED,
                    "a top-up needs a calibration, or the option 'trusted-top-up'");
    const trial *attempt;
    TRY(spkv_session_try(session, enrollment->resumed, false, &attempt, error));
    double rate = core->settings[SETTING_FALSE_ACCEPT];
    verdict_rule rule = {.accept_from = spkv_map_threshold(&session->core.calibration->map, rate)};
    spkv_result result = spkv_session_describe(session);
    spkv_session_decide(session, attempt, rule, &result);
    if (result.decision == SPKV_ACCEPT) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_OTHER_VOICE,
                "this may be another voice than the one enrolled; if the person has been "
                "authenticated some other way, set the option 'trusted-top-up' to 1");
}

static spkv_status check_same_voice(spkv_session *session, const spkv_voiceprint *so_far,
                                    spkv_error *error) {
    if (!so_far || !session->core.calibration) return SPKV_OK;
    const score_map *map = &session->core.calibration->map;
    const trial *attempt;
    TRY(spkv_session_try(session, so_far, false, &attempt, error));
    if (spkv_map_llr(map, attempt) >= map->other_voice_below) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_OTHER_VOICE,
                "this is clearly another voice than the one enrolled so far");
}

static spkv_status check_familiar(spkv_session *session, const spkv_voiceprint *grown,
                                  int32_t *reason, spkv_error *error) {
    if (!session->core.calibration) return SPKV_OK;
    const trial *attempt;
    TRY(spkv_session_try(session, grown, false, &attempt, error));
    const score_map *map = &session->core.calibration->map;
    /* Takes that it cannot judge get scores and no decision, until a calibration knows phrases. */
    if (!spkv_map_knows_takes(map, attempt)) return SPKV_OK;
    if (spkv_map_knows_enrolment(map, attempt)) return SPKV_OK;
    *reason = SPKV_REASON_UNFAMILIAR_AUDIO;
    return FAIL(error, SPKV_ERROR_TOO_LITTLE,
                "this is unlike any speech that the calibration knows: speak aloud, and check the "
                "sample rate and any effects");
}

spkv_status spkv_enrollment_add_session(spkv_enrollment *enrollment, spkv_session *session,
                                        spkv_error *error) {
    REQUIRE(enrollment != NULL && session != NULL);
    TRY(spkv_engine_check_same(&enrollment->core, &session->core, error));
    if (enrollment->core.ignored && !session->core.ignored)
        return FAIL(error, SPKV_ERROR_MISMATCH,
                    "the enrolment ignores voices, and the session none");
    TRY(spkv_take_gather(session, &enrollment->last_reason, error));
    TRY(check_words(enrollment, session, error));
    TRY(check_top_up(enrollment, session, error));
    TRY(check_same_voice(session, enrollment->so_far, error));
    spkv_voiceprint *grown;
    TRY(spkv_take_add(session, enrollment->so_far, true, &grown, error));
    spkv_status status = check_familiar(session, grown, &enrollment->last_reason, error);
    spkv_voiceprint_free(status == SPKV_OK ? enrollment->so_far : grown);
    TRY(status);
    enrollment->so_far = grown;
    if (enrollment->phrase) enrollment->phrase->agreed = enrollment->phrase->proposed;
    return SPKV_OK;
}

spkv_status spkv_enrollment_end_take(spkv_enrollment *enrollment, spkv_error *error) {
    REQUIRE(enrollment != NULL);
    TRY(check_has_format(enrollment, error));
    spkv_session_finish(enrollment->session, NULL);
    spkv_status status = spkv_enrollment_add_session(enrollment, enrollment->session, error);
    /* When memory is short the take is kept, so that the call can be tried again. */
    if (status == SPKV_ERROR_MEMORY) return status;
    spkv_session_reset(enrollment->session, NULL);
    enrollment->take_open = false;
    return status;
}

spkv_status spkv_enrollment_report(const spkv_enrollment *enrollment,
                                   spkv_enrollment_progress *progress, spkv_error *error) {
    REQUIRE(enrollment != NULL);
    REQUIRE_STRUCT(progress);
    const spkv_voiceprint *so_far = enrollment->so_far;
    spkv_enrollment_progress now = {.size = sizeof now,
                                    .reason = enrollment->last_reason,
                                    .takes = so_far ? so_far->fields.takes : 0,
                                    .speech_seconds = so_far ? so_far->fields.speech.seconds : 0};
    if (enrollment->take_open) {
        speech_quality quality = spkv_session_quality(enrollment->session);
        now.reason = spkv_take_fault(quality, spkv_session_clipped_share(enrollment->session));
        if (now.reason == SPKV_REASON_NONE) now.speech_seconds += quality.seconds;
    }
    double wanted = fmax(enrollment->core.settings[SETTING_ENROLL_SECONDS], LEAST_TAKE_SECONDS);
    double done = fmax(now.speech_seconds / wanted, (double)now.takes / PHRASE_TAKES);
    /* However long a new phrase is, it takes three to agree on it. */
    if (enrollment->phrase) {
        done = enrollment->resumed ? 1 : (double)now.takes / PHRASE_TAKES;
        wanted = so_far && done ? so_far->fields.speech.seconds / done : wanted;
    }
    now.percent = (uint32_t)(100 * fmin(done, 1));
    if (done < 1) now.needed_seconds = fmax(wanted - now.speech_seconds, 0);
    if (done < 1 && now.reason == SPKV_REASON_NONE) now.reason = SPKV_REASON_NEEDS_MORE_SPEECH;
    WRITE_STRUCT(progress, &now);
    return SPKV_OK;
}

spkv_status spkv_enrollment_finish(spkv_enrollment *enrollment, spkv_voiceprint **voiceprint,
                                   spkv_error *error) {
    REQUIRE_OUTPUT(voiceprint);
    REQUIRE(enrollment != NULL);
    spkv_error cause = {.size = sizeof cause};
    if (enrollment->take_open) spkv_enrollment_end_take(enrollment, &cause);
    spkv_enrollment_progress progress = {.size = sizeof progress};
    spkv_enrollment_report(enrollment, &progress, NULL);
    /* Silence after the last take is harmless if the takes before it are enough. */
    bool only_silence = cause.status == SPKV_ERROR_TOO_LITTLE && progress.percent == 100 &&
                        enrollment->last_reason == SPKV_REASON_NO_SPEECH;
    if (cause.status != SPKV_OK && !only_silence)
        return FAIL(error, cause.status, "%s", cause.message);
    if (!enrollment->so_far) return FAIL(error, SPKV_ERROR_TOO_LITTLE, "no speech was heard");
    if (progress.percent < 100 && enrollment->phrase)
        return FAIL(error, SPKV_ERROR_TOO_LITTLE, "a pass phrase needs %d takes, and has %d",
                    PHRASE_TAKES, (int)progress.takes);
    if (progress.percent < 100)
        return FAIL(error, SPKV_ERROR_TOO_LITTLE,
                    "enrolment needs %.1f more seconds of speech, or %d takes of a pass phrase",
                    ceil(progress.needed_seconds * 10) / 10, PHRASE_TAKES);
    if (enrollment->phrase)
        return spkv_voiceprint_with_phrase(enrollment->so_far, &enrollment->phrase->agreed,
                                           voiceprint, error);
    *voiceprint = hold(enrollment->so_far);
    return SPKV_OK;
}
