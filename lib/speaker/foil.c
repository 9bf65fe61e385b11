#include "speaker/foil.h"

#include "network/equaliser.h"
#include "network/network_input.h"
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
    strategy_context context = core->context;
    context.as_recorded |= foil->differs;
    spkv_engine_reset(core, foil->state);
    spkv_frames samples[MOST_FOIL_SEGMENTS];
    int count = spkv_session_sample(session, samples);
    for (int i = 0; i < count; i++) {
        spkv_frames warped = spkv_warp(&foil->warp, &samples[i], factor);
        core->strategy.feed(&context.public, foil->state, &warped);
    }
    if (core->strategy.conclude) core->strategy.conclude(&context.public, foil->state);
}

static bool is_equalised(const spkv_session *session) {
    const spkv_model *model = session->core.model;
    if (model->kind != MODEL_NETWORK || !session->core.plan.embedding) return false;
    spkv_frames samples[MOST_FOIL_SEGMENTS];
    float gains[MAX_INPUT_FILTERS];
    int count = spkv_session_sample(session, samples);
    for (int i = 0; i < count; i++)
        if (spkv_equalise(samples[i].powers, (int)samples[i].count, model->net.filters, gains))
            return true;
    return false;
}

static spkv_status embed_warped(const spkv_session *session, double factor, session_foil *foil,
                                float *unit, spkv_error *error) {
    hear_warped(session, factor, foil);
    spkv_engine_enroll(&session->core, foil->state, foil->payload);
    return spkv_engine_embed(&session->core, foil->payload, unit, error);
}

static spkv_status measure_embeddings(const spkv_session *session, session_foil *foil,
                                      spkv_error *error) {
    const engine *core = &session->core;
    int dimension = (int)core->plan.embedding;
    float unit[MAX_EMBEDDING], recorded[MAX_EMBEDDING];
    const float *own = session->seen.vector;
    if (foil->differs) {
        TRY(embed_warped(session, 1, foil, recorded, error));
        spkv_probe_set(&foil->recorded, recorded, dimension);
        own = recorded;
    }
    memset(foil->vector, 0, sizeof foil->vector);
    for (size_t w = 0; w < WARPS; w++) {
        TRY(embed_warped(session, warps[w], foil, unit, error));
        for (int i = 0; i < dimension; i++) foil->vector[i] += unit[i] / WARPS;
    }
    for (int i = 0; i < dimension; i++) foil->nearness += foil->vector[i] * own[i];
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

spkv_status spkv_session_foil(spkv_session *session, bool as_recorded, const session_foil **foil,
                              spkv_error *error) {
    if (!session->foil) session->foil = make_room(&session->core);
    session_foil *own = session->foil;
    if (!own) return FAIL_MEMORY(error);
    *foil = own;
    if (own->serial == session->seen.serial && own->as_recorded == as_recorded) return SPKV_OK;
    own->serial = 0;
    own->as_recorded = as_recorded;
    own->differs = as_recorded && is_equalised(session);
    own->nearness = 0;
    TRY(session->core.plan.embedding ? measure_embeddings(session, own, error)
                                     : measure_scores(session, own, error));
    own->serial = session->seen.serial;
    return SPKV_OK;
}
