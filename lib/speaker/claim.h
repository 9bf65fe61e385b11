/* The one path from a voiceprint and a session's evidence to a trial. */
#ifndef SPKV_SPEAKER_CLAIM_H
#define SPKV_SPEAKER_CLAIM_H

#include "speaker/engine.h"

/* What a trial needs of a voiceprint besides its vector or payload. Plain bytes, which depend on
 * the model, the strategy's options and the cohort. */
typedef struct {
    trial_side side;
    float take_seconds, nearness;
    uint16_t has_foil; /* or else each test makes one of itself */
    uint16_t has_phrase;
    float foil_scale;
    /* spkv_foil_dimension() values and, with the option `phrase`, a pattern. A summary in memory
     * ends after those. */
    int8_t foil[MAX_EMBEDDING + sizeof(phrase_pattern)];
} claim_summary;

static inline size_t spkv_summary_size(const engine *core) {
    size_t phrase = core->settings[SETTING_PHRASE] ? sizeof(phrase_pattern) : 0;
    return offsetof(claim_summary, foil) + spkv_foil_dimension(core) + phrase;
}

static inline phrase_pattern *phrase_in(const claim_summary *summary, const engine *core) {
    return (phrase_pattern *)(summary->foil + spkv_foil_dimension(core));
}

/* Summarises a voiceprint, with `payload` in place of its own. With embeddings it also appends the
 * vector to `rows`, which has room. */
spkv_status spkv_claim_prepare(const engine *core, const voiceprint_fields *fields,
                               const void *payload, const vector_table *cohort, vector_store *rows,
                               claim_summary *summary, spkv_error *error);

static inline cohort_statistics statistics_of(const trial_side *side) {
    return (cohort_statistics){side->typicality, side->deviation ? 1 / side->deviation : 1};
}

/* A prepared voiceprint: a row of vectors, or else a payload. */
typedef struct {
    const claim_summary *summary;
    const vector_table *vectors;
    size_t row;
    const void *payload;
} claim;

/* These need evidence with speech in it. */
spkv_status spkv_claim_score(spkv_session *session, const claim *claimed, float *raw_score,
                             spkv_error *error);
spkv_status spkv_claim_trial(spkv_session *session, const claim *claimed, float raw_score,
                             trial *attempt, spkv_error *error);
/* The same without regard to any phrase. */
spkv_status spkv_claim_voice_trial(spkv_session *session, const claim *claimed, float raw_score,
                                   trial *attempt, spkv_error *error);

/* A result's `score`. */
static inline float normalised_score(const trial *attempt) {
    if (!attempt->test.deviation) return attempt->score;
    return as_norm(attempt->score, statistics_of(&attempt->enrolled),
                   statistics_of(&attempt->test));
}

/* Sets a side's typicality and deviation. */
void spkv_place_in_cohort(const vector_table *cohort, const kernel_set *kernels, const probe *query,
                          trial_side *side);

#endif
