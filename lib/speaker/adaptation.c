/* Changing a voiceprint on the strength of a clear accept: adapting it, or moving it to a model. */
#include <math.h>

#include "speaker/decision.h"
#include "speaker/takes.h"

#define CLEAR_SHARE 0.1
#define LAXEST_RATE 0.01

/* Judged against the enrolled payload, so that one lucky impostor does not help the next. */
static spkv_status check_clear_accept(spkv_session *session, const spkv_voiceprint *voiceprint,
                                      const char *purpose, spkv_error *error) {
    TRY(spkv_engine_check_voiceprint(&session->core, voiceprint, error));
    int32_t reason;
    TRY(spkv_take_gather(session, &reason, error));
    /* Only the speech that is judged may be learnt from. */
    TRY(spkv_passphrase_focus(session, voiceprint->fields.phrase, error));
    if (!session->core.calibration)
        return FAIL(error, SPKV_ERROR_UNSUPPORTED, "%s needs a calibration, and none fits",
                    purpose);
    const trial *attempt;
    TRY(spkv_session_try(session, voiceprint, true, &attempt, error));
    double rate = fmin(session->core.settings[SETTING_FALSE_ACCEPT], LAXEST_RATE) * CLEAR_SHARE;
    verdict_rule rule = {.accept_from = spkv_map_threshold(&session->core.calibration->map, rate)};
    spkv_result result = spkv_session_describe(session);
    spkv_session_decide(session, attempt, rule, &result);
    if (result.decision == SPKV_ACCEPT) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_OTHER_VOICE, "%s needs a clear accept, and this is not one",
                purpose);
}

spkv_status spkv_session_adapt(spkv_session *session, const spkv_voiceprint *voiceprint,
                               spkv_voiceprint **adapted, spkv_error *error) {
    REQUIRE_OUTPUT(adapted);
    REQUIRE(session != NULL && voiceprint != NULL);
    TRY(check_clear_accept(session, voiceprint, "adaptation", error));
    return spkv_take_adapt(session, voiceprint, adapted, error);
}

spkv_status spkv_voiceprint_move(const spkv_voiceprint *voiceprint, const spkv_setup *from,
                                 const spkv_setup *to, const spkv_audio_format *format,
                                 const void *samples, uint64_t count, spkv_voiceprint **moved,
                                 spkv_error *error) {
    REQUIRE_OUTPUT(moved);
    REQUIRE(voiceprint != NULL);
    spkv_session *session;
    TRY(spkv_session_create(from, format, &session, error));
    spkv_status status = spkv_session_feed(session, samples, count, error);
    spkv_session_finish(session, NULL);
    if (status == SPKV_OK) status = check_clear_accept(session, voiceprint, "a move", error);
    spkv_session_free(session);
    TRY(status);
    spkv_enrollment *enrollment;
    TRY(spkv_enrollment_create(to, format, &enrollment, error));
    status = spkv_enrollment_feed(enrollment, samples, count, error);
    spkv_voiceprint *voice = NULL;
    if (status == SPKV_OK) status = spkv_enrollment_finish(enrollment, &voice, error);
    /* A phrase is the same under every model. */
    if (status == SPKV_OK)
        status = spkv_voiceprint_with_phrase(voice, voiceprint->fields.phrase, moved, error);
    spkv_voiceprint_free(voice);
    spkv_enrollment_free(enrollment);
    return status;
}
