#include "speaker/takes.h"

#include <math.h>

#define LEAST_SNR_DB 6.0
#define MOST_CLIPPED 0.05
/* An adaptation adds at most STEP of the enrolled weight and keeps MEMORY of the earlier ones, so
 * all of them together weigh at most STEP / (1 - MEMORY), half of what was enrolled. */
#define ADAPTATION_STEP 0.1
#define ADAPTATION_MEMORY 0.8

int32_t spkv_take_fault(speech_quality quality, float clipped_share) {
    if (quality.seconds < LEAST_TAKE_SECONDS) return SPKV_REASON_NO_SPEECH;
    if (clipped_share > MOST_CLIPPED) return SPKV_REASON_CLIPPED;
    return quality.snr_db < LEAST_SNR_DB || quality.crowded ? SPKV_REASON_TOO_NOISY
                                                            : SPKV_REASON_NONE;
}

spkv_status spkv_take_gather(spkv_session *session, int32_t *reason, spkv_error *error) {
    TRY(spkv_session_gather_final(session, true, error));
    speech_quality quality = session->seen.quality;
    *reason = spkv_take_fault(quality, session->seen.clipped_share);
    if (*reason == SPKV_REASON_NO_SPEECH && session->core.ignored)
        return FAIL(error, SPKV_ERROR_TOO_LITTLE, "no speech was heard but the ignored voices'");
    if (*reason == SPKV_REASON_NO_SPEECH)
        return FAIL(error, SPKV_ERROR_TOO_LITTLE, "no speech was heard");
    if (spkv_session_mixes_talkers(session)) {
        *reason = SPKV_REASON_SEVERAL_VOICES;
        return FAIL(error, SPKV_ERROR_TOO_LITTLE,
                    "the channels hold different talkers; choose one with the option 'channel'");
    }
    if (session->seen.heard.count > 1) {
        *reason = SPKV_REASON_SEVERAL_VOICES;
        return FAIL(error, SPKV_ERROR_TOO_LITTLE,
                    "there is more than one voice; record the speaker alone, or ignore the others");
    }
    if (*reason == SPKV_REASON_CLIPPED)
        return FAIL(error, SPKV_ERROR_TOO_LITTLE, "the audio is clipped; lower the gain");
    if (*reason == SPKV_REASON_TOO_NOISY && quality.snr_db >= LEAST_SNR_DB)
        return FAIL(error, SPKV_ERROR_TOO_LITTLE, "too noisy: no single voice stands out");
    if (*reason == SPKV_REASON_TOO_NOISY)
        return FAIL(error, SPKV_ERROR_TOO_LITTLE,
                    "too noisy: the voice is only %.0f dB above the noise", quality.snr_db);
    return SPKV_OK;
}

static void blend(float *value, float added, float share) { *value += share * (added - *value); }

static void blend_foil(foil_record *record, const session_foil *added, float share,
                       int8_t levels[MAX_EMBEDDING]) {
    float vector[MAX_EMBEDDING], peak = 1e-9F;
    blend(&record->nearness, added->nearness, share);
    blend(&record->self_score, added->self_score, share);
    for (uint32_t i = 0; i < record->dimension; i++) {
        vector[i] = record->levels ? record->scale * (float)record->levels[i] : 0;
        blend(&vector[i], added->vector[i], share);
        peak = MAX(peak, fabsf(vector[i]));
    }
    record->scale = peak / INT8_MAX;
    for (uint32_t i = 0; i < record->dimension; i++)
        levels[i] = (int8_t)lrintf(vector[i] / record->scale);
    record->levels = levels;
}

/* Counts the session's evidence into the description of a voiceprint. */
static spkv_status describe_take(spkv_session *session, voiceprint_fields *fields,
                                 int8_t foil_levels[MAX_EMBEDDING], spkv_error *error) {
    speech_quality *speech = &fields->speech, added = session->seen.quality;
    float share = added.seconds / (speech->seconds + added.seconds);
    blend(&speech->snr_db, added.snr_db, share);
    blend(&speech->narrowband, added.narrowband, share);
    blend(&speech->voicing, added.voicing, share);
    speech->seconds += added.seconds;
    if (fields->takes < UINT32_MAX) fields->takes++;
    if (!fields->has_foil) return SPKV_OK;
    const session_foil *foil;
    TRY(spkv_session_foil(session, false, &foil, error));
    blend_foil(&fields->foil, foil, share, foil_levels);
    return SPKV_OK;
}

static spkv_status make_payload(spkv_session *session, spkv_error *error) {
    if (!session->payload) session->payload = spkv_alloc(1, session->core.plan.payload);
    if (!session->payload) return FAIL_MEMORY(error);
    return spkv_session_payload(session, session->payload, error);
}

static spkv_status merge_take(spkv_session *session, const voiceprint_fields *old, bool adapting,
                              void *payload, void *enrolled, spkv_error *error) {
    const engine *core = &session->core;
    double weight = 1;
    if (adapting) {
        weight = fmin(1, ADAPTATION_STEP * old->speech.seconds / session->seen.quality.seconds);
        TRY(spkv_engine_merge(core, payload, ADAPTATION_MEMORY, enrolled, 1 - ADAPTATION_MEMORY,
                              error));
    } else {
        TRY(spkv_engine_merge(core, enrolled, 1, session->payload, 1, error));
    }
    return spkv_engine_merge(core, payload, 1, session->payload, weight, error);
}

/* Makes a voiceprint of `fields`, with the take merged into the payloads of `old`. */
static spkv_status combine(spkv_session *session, const voiceprint_fields *old, bool adapting,
                           voiceprint_fields fields, spkv_voiceprint **voiceprint,
                           spkv_error *error) {
    void *payload = spkv_duplicate(old->payload, old->payload_size);
    void *enrolled = spkv_duplicate(old->enrolled, old->payload_size);
    spkv_status status = payload && enrolled
                             ? merge_take(session, old, adapting, payload, enrolled, error)
                             : FAIL_MEMORY(error);
    fields.payload = payload;
    fields.enrolled = enrolled;
    if (status == SPKV_OK) status = spkv_voiceprint_make(&fields, voiceprint, error);
    spkv_free(payload);
    spkv_free(enrolled);
    return status;
}

spkv_status spkv_take_add(spkv_session *session, const spkv_voiceprint *old, bool with_foil,
                          spkv_voiceprint **grown, spkv_error *error) {
    const engine *core = &session->core;
    TRY(make_payload(session, error));
    voiceprint_fields fields = {.fingerprint = core->model->info.fingerprint,
                                .strategy = core->strategy.name,
                                .payload_name = spkv_engine_payload_name(core),
                                .payload_version = core->strategy.version,
                                .has_foil = with_foil,
                                .foil.dimension = spkv_foil_dimension(core),
                                .payload_size = core->plan.payload,
                                .payload = session->payload,
                                .enrolled = session->payload};
    if (old) fields = old->fields;
    int8_t foil_levels[MAX_EMBEDDING];
    TRY(describe_take(session, &fields, foil_levels, error));
    if (old) return combine(session, &old->fields, false, fields, grown, error);
    return spkv_voiceprint_make(&fields, grown, error);
}

spkv_status spkv_take_adapt(spkv_session *session, const spkv_voiceprint *old,
                            spkv_voiceprint **adapted, spkv_error *error) {
    TRY(make_payload(session, error));
    return combine(session, &old->fields, true, old->fields, adapted, error);
}
