#include "speaker/claim.h"

#include <math.h>

#include "speaker/session.h"

void spkv_place_in_cohort(const vector_table *cohort, const kernel_set *kernels, const probe *query,
                          trial_side *side) {
    cohort_statistics nearest = spkv_cohort_statistics(cohort, kernels, query);
    side->typicality = nearest.mean;
    side->deviation = cohort->count ? 1 / nearest.precision : 0;
}

static float foil_product(const claim_summary *summary, const float *vector, uint32_t dimension) {
    float parts[4] = {0};
    for (uint32_t i = 0; i < dimension; i += 4)
        for (int j = 0; j < 4; j++) parts[j] += (float)summary->foil[i + j] * vector[i + j];
    return (parts[0] + parts[1] + parts[2] + parts[3]) * summary->foil_scale;
}

spkv_status spkv_claim_prepare(const engine *core, const voiceprint_fields *fields,
                               const void *payload, const vector_table *cohort, vector_store *rows,
                               claim_summary *summary, spkv_error *error) {
    const speech_quality *speech = &fields->speech;
    const foil_record *foil = &fields->foil;
    if (fields->phrase && !core->settings[SETTING_PHRASE])
        return FAIL(error, SPKV_ERROR_MISMATCH,
                    "the voiceprint has a pass phrase, which needs the option 'phrase' here");
    /* Strategies that share a payload do not share the scale of their scores. */
    bool has_foil = fields->has_foil && strcmp(fields->strategy, core->strategy.name) == 0;
    claim_summary start = {
        .side = {speech->seconds, speech->snr_db, speech->voicing, 0, foil->self_score},
        .take_seconds = speech->seconds / (float)fields->takes,
        .nearness = foil->nearness,
        .has_foil = has_foil,
        .has_phrase = fields->phrase != NULL,
        .foil_scale = foil->scale};
    memcpy(summary, &start, spkv_summary_size(core));
    if (fields->phrase)
        memcpy(phrase_in(summary, core), fields->phrase, pattern_size(fields->phrase->count));
    uint32_t dimension = spkv_foil_dimension(core);
    float embedding[MAX_EMBEDDING];
    for (uint32_t i = 0; i < dimension; i++) {
        summary->foil[i] = has_foil ? foil->levels[i] : 0;
        embedding[i] = foil->scale * (float)summary->foil[i];
    }
    if (!core->plan.embedding) {
        summary->side.typicality = -spkv_length(embedding, dimension);
        return SPKV_OK;
    }
    probe query;
    TRY(spkv_engine_embed(core, payload, embedding, error));
    spkv_vectors_append(rows, embedding);
    spkv_probe_set(&query, embedding, (int)dimension);
    spkv_place_in_cohort(cohort, core->context.kernels, &query, &summary->side);
    summary->nearness = foil_product(summary, embedding, dimension);
    return SPKV_OK;
}

static float cosine_with(const spkv_session *session, const claim *claimed, const probe *query) {
    float cosines[CHANNEL_STEP];
    size_t lane = claimed->row % CHANNEL_STEP;
    spkv_cosines(claimed->vectors, session->core.context.kernels, claimed->row - lane, lane + 1,
                 query, cosines);
    return cosines[lane];
}

spkv_status spkv_claim_score(spkv_session *session, const claim *claimed, float *raw_score,
                             spkv_error *error) {
    const engine *core = &session->core;
    if (!core->plan.embedding)
        return spkv_engine_score(core, session->seen.state, claimed->payload, raw_score, error);
    *raw_score = cosine_with(session, claimed, &session->seen.query);
    return spkv_engine_report(core, isfinite(*raw_score) ? SPKV_OK : SPKV_ERROR_DAMAGED, error);
}

/* A voiceprint of 1.0 has no foil, so the test's stands in: what the two share is the same. */
static spkv_status use_foil_of_test(spkv_session *session, const claim *claimed, trial *attempt,
                                    spkv_error *error) {
    const session_foil *foil;
    TRY(spkv_session_foil(session, true, &foil, error));
    attempt->nearness = foil->nearness;
    attempt->enrolled.voicing = attempt->test.voicing;
    if (foil->differs) {
        attempt->score = cosine_with(session, claimed, &foil->recorded);
        spkv_place_in_cohort(spkv_engine_cohort(&session->core), session->core.context.kernels,
                             &foil->recorded, &attempt->test);
    }
    if (session->core.plan.embedding) {
        attempt->foil_score = foil->length * cosine_with(session, claimed, &foil->query);
        return SPKV_OK;
    }
    attempt->foil_score = attempt->test.typicality * attempt->test.typicality;
    attempt->enrolled.typicality = attempt->test.typicality;
    attempt->enrolled.deviation = foil->self_score;
    return SPKV_OK;
}

spkv_status spkv_claim_trial(spkv_session *session, const claim *claimed, float raw_score,
                             trial *attempt, spkv_error *error) {
    if (claimed->summary->has_phrase)
        return spkv_passphrase_trial(session, claimed, raw_score, attempt, error);
    return spkv_claim_voice_trial(session, claimed, raw_score, attempt, error);
}

spkv_status spkv_claim_voice_trial(spkv_session *session, const claim *claimed, float raw_score,
                                   trial *attempt, spkv_error *error) {
    const claim_summary *summary = claimed->summary;
    const evidence *seen = &session->seen;
    uint32_t dimension = spkv_foil_dimension(&session->core);
    *attempt = (trial){.score = raw_score,
                       .foil_score = foil_product(summary, seen->vector, dimension),
                       .nearness = summary->nearness,
                       .take_seconds = summary->take_seconds,
                       .test = seen->side,
                       .enrolled = summary->side};
    if (!summary->has_foil) TRY(use_foil_of_test(session, claimed, attempt, error));
    return SPKV_OK;
}
