#include "speaker/foil.h"

#include "speaker/session.h"

/* Far enough each way to be another person, and near enough to be a person. */
static const double warps[] = {0.8, 1.2};
enum { WARPS = COUNT_OF(warps) };

void spkv_foil_free(session_foil *foil) {
    if (!foil) return;
    spkv_warper_free(&foil->warp);
    spkv_free(foil->state);
    spkv_free(foil->payload);
    spkv_free(foil);
}

static session_foil *make_room(const engine *core) {
    session_foil *foil = spkv_alloc(1, sizeof *foil);
    if (!foil) return NULL;
    foil->state = spkv_alloc(1, core->plan.state);
    foil->payload = spkv_alloc(1, core->plan.payload);
    if (foil->state && foil->payload &&
        spkv_warper_init(&foil->warp, &core->model->features, core->context.kernels, MAX_FEED_ROWS))
        return foil;
    spkv_foil_free(foil);
    return NULL;
}

static void hear_warped(const spkv_session *session, double factor, session_foil *foil) {
    const engine *core = &session->core;
    spkv_engine_reset(core, foil->state);
    spkv_frames samples[MOST_FOIL_SEGMENTS];
    int count = spkv_session_sample(session, samples);
    for (int i = 0; i < count; i++) {
        spkv_frames warped = spkv_warp(&foil->warp, &samples[i], factor);
        core->strategy.feed(&core->context.public, foil->state, &warped);
    }
    if (core->strategy.conclude) core->strategy.conclude(&core->context.public, foil->state);
}

static spkv_status measure_embeddings(const spkv_session *session, session_foil *foil,
                                      spkv_error *error) {
    const engine *core = &session->core;
    int dimension = (int)core->plan.embedding;
    float unit[MAX_EMBEDDING];
    memset(foil->vector, 0, sizeof foil->vector);
    for (size_t w = 0; w < WARPS; w++) {
        hear_warped(session, warps[w], foil);
        spkv_engine_enroll(core, foil->state, foil->payload);
        TRY(spkv_engine_embed(core, foil->payload, unit, error));
        for (int i = 0; i < dimension; i++) foil->vector[i] += unit[i] / WARPS;
    }
    for (int i = 0; i < dimension; i++) foil->nearness += foil->vector[i] * session->seen.vector[i];
    foil->length = spkv_length(foil->vector, core->plan.embedding);
    spkv_probe_set(&foil->query, foil->length > 0 ? foil->vector : unit, dimension);
    return SPKV_OK;
}

/* Against the take's own payload, so that a voiceprint needs no second one. */
static spkv_status measure_scores(const spkv_session *session, session_foil *foil,
                                  spkv_error *error) {
    const engine *core = &session->core;
    memcpy(foil->vector, session->seen.vector, sizeof foil->vector);
    spkv_engine_enroll(core, session->seen.state, foil->payload);
    TRY(spkv_engine_score(core, session->seen.state, foil->payload, &foil->self_score, error));
    for (size_t w = 0; w < WARPS; w++) {
        float score;
        hear_warped(session, warps[w], foil);
        TRY(spkv_engine_score(core, foil->state, foil->payload, &score, error));
        foil->nearness += score / WARPS;
    }
    return SPKV_OK;
}

spkv_status spkv_session_foil(spkv_session *session, const session_foil **foil, spkv_error *error) {
    if (!session->foil) session->foil = make_room(&session->core);
    session_foil *own = session->foil;
    if (!own) return FAIL_MEMORY(error);
    *foil = own;
    if (own->serial == session->seen.serial) return SPKV_OK;
    own->serial = 0;
    own->nearness = 0;
    TRY(session->core.plan.embedding ? measure_embeddings(session, own, error)
                                     : measure_scores(session, own, error));
    own->serial = session->seen.serial;
    return SPKV_OK;
}
