/* Making voiceprints from takes, and changing them: topping up and adaptation. */
#include <math.h>
#include <string.h>

#include "speaker/session.h"

enum { PHRASE_TAKES = 3 };

#define LEAST_TAKE_SECONDS 0.2
#define LEAST_SNR_DB 6.0
#define MOST_CLIPPED 0.05
#define OTHER_VOICE_LLR (-8.5)
/* An adaptation adds at most STEP of the enrolled weight and keeps MEMORY of the earlier ones, so
 * all of them together weigh at most STEP / (1 - MEMORY), half of what was enrolled. */
#define ADAPTATION_STEP 0.1
#define ADAPTATION_MEMORY 0.8
#define ADAPTATION_RATE_SHARE 0.1

struct spkv_enrollment {
    engine core;
    spkv_session *session; /* NULL without a format */
    bool take_open;
    spkv_voiceprint *so_far; /* NULL before the first take */
    spkv_voiceprint *resumed;
    int32_t last_reason;
};

spkv_status spkv_enrollment_create(const spkv_setup *setup, const spkv_audio_format *format,
                                   spkv_enrollment **enrollment, spkv_error *error) {
    REQUIRE_OUTPUT(enrollment);
    spkv_enrollment *made = spkv_alloc(1, sizeof *made);
    if (!made) return FAIL_MEMORY(error);
    spkv_status status = spkv_engine_init(&made->core, setup, error);
    made->core.settings[SETTING_WINDOW] = 0;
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

static int32_t fault_of(const spkv_session *session, speech_quality quality) {
    if (quality.seconds < LEAST_TAKE_SECONDS) return SPKV_REASON_NO_SPEECH;
    if (spkv_session_clipped_share(session) > MOST_CLIPPED) return SPKV_REASON_CLIPPED;
    return quality.snr_db < LEAST_SNR_DB ? SPKV_REASON_TOO_NOISY : SPKV_REASON_NONE;
}

static spkv_status check_usable(const spkv_session *session, int32_t *reason, spkv_error *error) {
    speech_quality quality = session->seen.quality;
    *reason = fault_of(session, quality);
    if (*reason == SPKV_REASON_NO_SPEECH)
        return FAIL(error, SPKV_ERROR_TOO_LITTLE, "no speech was heard");
    if (*reason == SPKV_REASON_CLIPPED)
        return FAIL(error, SPKV_ERROR_TOO_LITTLE, "the audio is clipped; lower the gain");
    if (*reason == SPKV_REASON_TOO_NOISY)
        return FAIL(error, SPKV_ERROR_TOO_LITTLE,
                    "too noisy: the voice is only %.0f dB above the noise", quality.snr_db);
    return SPKV_OK;
}

static spkv_status check_same_voice(spkv_session *session, const spkv_voiceprint *voiceprint,
                                    spkv_error *error) {
    spkv_result result = {.size = sizeof result};
    TRY(spkv_session_verify(session, voiceprint, &result, error));
    if (!(result.llr < OTHER_VOICE_LLR)) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_OTHER_VOICE,
                "this is clearly another voice than the one enrolled so far");
}

static void blend(float *value, double added, double share) {
    *value += (float)(share * (added - *value));
}

/* Counts the session's evidence into the description of a voiceprint. */
static void describe_take(voiceprint_fields *fields, const evidence *seen) {
    speech_quality *speech = &fields->speech;
    double share = seen->quality.seconds / (speech->seconds + seen->quality.seconds);
    double old_total = 1e-9, new_total = 1e-9;
    for (int i = 0; i < SOUND_CELLS; i++) {
        old_total += fields->sounds[i];
        new_total += (double)seen->sums.sounds[i];
    }
    for (int i = 0; i < SOUND_CELLS; i++) {
        fields->sounds[i] /= (float)old_total;
        blend(&fields->sounds[i], (double)seen->sums.sounds[i] / new_total, share);
    }
    blend(&speech->snr_db, seen->quality.snr_db, share);
    blend(&speech->narrowband, seen->quality.narrowband, share);
    blend(&speech->fall_db, seen->quality.fall_db, share);
    blend(&speech->oddness, seen->quality.oddness, share);
    speech->seconds += seen->quality.seconds;
    fields->takes += fields->takes < UINT32_MAX;
}

/* `old` plus the session's speech, as an enrolled take or as an adaptation. */
static spkv_status combine(spkv_session *session, const spkv_voiceprint *old, bool adapting,
                           spkv_voiceprint **voiceprint, spkv_error *error) {
    const engine *core = &session->core;
    voiceprint_fields fields = old->fields;
    void *payload = spkv_duplicate(fields.payload, fields.payload_size);
    void *enrolled = spkv_duplicate(fields.enrolled, fields.payload_size);
    spkv_status status = payload && enrolled ? SPKV_OK : FAIL_MEMORY(error);
    double weight = 1;
    if (status == SPKV_OK && adapting) {
        weight = fmin(1, ADAPTATION_STEP * fields.speech.seconds / session->seen.quality.seconds);
        status = spkv_engine_merge(core, payload, ADAPTATION_MEMORY, enrolled,
                                   1 - ADAPTATION_MEMORY, error);
    } else if (status == SPKV_OK) {
        describe_take(&fields, &session->seen);
        status = spkv_engine_merge(core, enrolled, 1, session->payload, 1, error);
    }
    if (status == SPKV_OK)
        status = spkv_engine_merge(core, payload, 1, session->payload, weight, error);
    fields.payload = payload;
    fields.enrolled = enrolled;
    if (status == SPKV_OK) status = spkv_voiceprint_make(&fields, voiceprint, error);
    spkv_free(payload);
    spkv_free(enrolled);
    return status;
}

static spkv_status first_take(const spkv_session *session, spkv_voiceprint **voiceprint,
                              spkv_error *error) {
    const engine *core = &session->core;
    voiceprint_fields fields = {.fingerprint = core->model->info.fingerprint,
                                .strategy = core->strategy.name,
                                .payload_name = spkv_engine_payload_name(core),
                                .payload_version = core->strategy.version,
                                .payload_size = core->plan.payload,
                                .payload = session->payload,
                                .enrolled = session->payload};
    describe_take(&fields, &session->seen);
    return spkv_voiceprint_make(&fields, voiceprint, error);
}

spkv_status spkv_enrollment_add_session(spkv_enrollment *enrollment, spkv_session *session,
                                        spkv_error *error) {
    REQUIRE(enrollment != NULL && session != NULL);
    TRY(spkv_engine_check_same(&enrollment->core, &session->core, error));
    TRY(spkv_session_gather_final(session, error));
    TRY(check_usable(session, &enrollment->last_reason, error));
    spkv_voiceprint *old = enrollment->so_far, *grown = NULL;
    /* Against what was resumed too, or a stranger could be let in a little at a time. */
    if (enrollment->resumed) TRY(check_same_voice(session, enrollment->resumed, error));
    if (old) TRY(check_same_voice(session, old, error));
    spkv_session_enroll(session);
    TRY(old ? combine(session, old, false, &grown, error) : first_take(session, &grown, error));
    spkv_voiceprint_free(old);
    enrollment->so_far = grown;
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
        now.reason = fault_of(enrollment->session, quality);
        if (now.reason == SPKV_REASON_NONE) now.speech_seconds += quality.seconds;
    }
    double wanted = fmax(enrollment->core.settings[SETTING_ENROLL_SECONDS], LEAST_TAKE_SECONDS);
    double done = fmax(now.speech_seconds / wanted, (double)now.takes / PHRASE_TAKES);
    now.percent = (uint32_t)(100 * fmin(done, 1));
    if (done < 1) now.needed_seconds = wanted - now.speech_seconds;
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
    if (progress.percent < 100)
        return FAIL(error, SPKV_ERROR_TOO_LITTLE,
                    "enrolment needs %.1f more seconds of speech, or %d takes of a pass phrase",
                    ceil(progress.needed_seconds * 10) / 10, PHRASE_TAKES);
    *voiceprint = hold(enrollment->so_far);
    return SPKV_OK;
}

/* Judged against the enrolled payload, so that one lucky impostor does not help the next. */
static spkv_status check_clear_accept(spkv_session *session, const spkv_voiceprint *voiceprint,
                                      spkv_error *error) {
    if (!session->core.calibration)
        return FAIL(error, SPKV_ERROR_UNSUPPORTED, "adaptation needs a calibration, and none fits");
    const score_map *map = &session->core.calibration->map;
    double rate = fmin(session->core.settings[SETTING_FALSE_ACCEPT], 0.01) * ADAPTATION_RATE_SHARE;
    TRY(spkv_session_score_payload(session, voiceprint->fields.enrolled, error));
    trial attempt =
        spkv_session_trial(session, session->last.score, &voiceprint->quality, session->last.norm);
    if (spkv_map_accepts(map, &attempt, fmax(rate, spkv_map_strictest_rate(map)))) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_OTHER_VOICE,
                "adaptation needs a clear accept, and this is not one");
}

spkv_status spkv_session_adapt(spkv_session *session, const spkv_voiceprint *voiceprint,
                               spkv_voiceprint **adapted, spkv_error *error) {
    REQUIRE_OUTPUT(adapted);
    REQUIRE(session != NULL && voiceprint != NULL);
    TRY(spkv_engine_check_voiceprint(&session->core, voiceprint, error));
    TRY(spkv_session_gather_final(session, error));
    int32_t reason;
    TRY(check_usable(session, &reason, error));
    TRY(check_clear_accept(session, voiceprint, error));
    spkv_session_enroll(session);
    return combine(session, voiceprint, true, adapted, error);
}
