/* Listening: from samples to the evidence that results rest on. */
#include "speaker/session.h"

#include <string.h>

/* The strategy takes SEGMENT rows once MAX_FEED_ROWS have settled, so its last feed is never a
 * scrap. Until then, and in a window, results move in steps of CHECKPOINT. */
enum { SEGMENT = 300, CHECKPOINT = 100, MOST_EARLY_ROWS = 200, SETTLING_AT_ONCE = 32 };

static void feed_strategy(const spkv_session *session, void *state, quality_sums *sums, int first,
                          int count) {
    const engine *core = &session->core;
    for (int end = first + count; first < end; first += count) {
        count = end - first > MAX_FEED_ROWS ? SEGMENT : end - first;
        frame_rows rows = spkv_gate_rows(&session->gate, first, count);
        spkv_frames frames = {sizeof frames, (uint32_t)count, rows.features, rows.powers,
                              rows.speech};
        if (state) core->strategy.feed(&core->context.public, state, &frames);
        spkv_quality_add(sums, core->context.kernels, &rows, &core->model->features);
    }
}

static int most_settled(const spkv_session *session) {
    return session->window ? session->window + CHECKPOINT : MAX_FEED_ROWS;
}

static void take_batch(void *receiver, const frame_batch *batch) {
    spkv_session *session = receiver;
    for (int t = 0; t < batch->count; t++) {
        spkv_gate_add(&session->gate, batch, t);
        session->heard_speech_frames += batch->speech[t] >= SPEECH_THRESHOLD;
        if (session->gate.settled < most_settled(session)) continue;
        int count = session->window ? CHECKPOINT : SEGMENT;
        if (!session->window) feed_strategy(session, session->state, &session->sums, 0, count);
        spkv_gate_drop_oldest(&session->gate, count);
        session->dropped += (uint64_t)count;
    }
}

static void start(spkv_session *session) {
    const engine *core = &session->core;
    spkv_gate_reset(&session->gate);
    session->finished = session->last.known = false;
    session->dropped = session->heard_speech_frames = session->seen.serial = 0;
    session->sums = session->seen.sums = (quality_sums){0};
    session->seen.quality = (speech_quality){0};
    if (core->strategy.reset) core->strategy.reset(&core->context.public, session->state);
}

static spkv_status equip(spkv_session *session, const spkv_audio_format *format,
                         spkv_error *error) {
    engine *core = &session->core;
    const feature_settings *features = &core->model->features;
    TRY(spkv_frontend_create(features, core->context.kernels, format, take_batch, session,
                             &session->front, error));
    TRY(spkv_engine_equip(core, error));
    session->window = (int)core->settings[SETTING_WINDOW] * FRAMES_PER_SECOND;
    session->state = spkv_alloc(1, core->plan.state);
    session->seen.state = spkv_alloc(1, core->plan.state);
    session->payload = spkv_alloc(1, core->plan.payload);
    session->last.row.table.dimension = (int)core->plan.embedding;
    if (!session->state || !session->seen.state || !session->payload ||
        !spkv_vectors_reserve(&session->last.row) ||
        !spkv_gate_init(&session->gate, features, most_settled(session) + SETTLING_AT_ONCE))
        return FAIL_MEMORY(error);
    start(session);
    return SPKV_OK;
}

spkv_status spkv_session_make(const engine *core, const spkv_audio_format *format,
                              spkv_session **session, spkv_error *error) {
    spkv_session *made = spkv_alloc(1, sizeof *made);
    if (!made) return FAIL_MEMORY(error);
    spkv_engine_copy(&made->core, core);
    spkv_status status = equip(made, format, error);
    if (status == SPKV_OK) *session = made;
    else spkv_session_free(made);
    return status;
}

spkv_status spkv_session_create(const spkv_setup *setup, const spkv_audio_format *format,
                                spkv_session **session, spkv_error *error) {
    REQUIRE_OUTPUT(session);
    engine core = {0};
    spkv_status status = spkv_engine_init(&core, setup, error);
    if (status == SPKV_OK) status = spkv_session_make(&core, format, session, error);
    spkv_engine_release(&core);
    return status;
}

void spkv_session_free(spkv_session *session) {
    if (!session) return;
    spkv_frontend_free(session->front);
    spkv_gate_free(&session->gate);
    spkv_vectors_free(&session->last.row);
    spkv_free(session->state);
    spkv_free(session->seen.state);
    spkv_free(session->payload);
    spkv_engine_release(&session->core);
    spkv_free(session);
}

spkv_status spkv_session_feed(spkv_session *session, const void *samples, uint64_t count,
                              spkv_error *error) {
    REQUIRE(session != NULL);
    if (session->finished)
        return FAIL(error, SPKV_ERROR_STATE, "the session is finished; reset it for more audio");
    return spkv_frontend_feed(session->front, samples, count, error);
}

spkv_status spkv_session_finish(spkv_session *session, spkv_error *error) {
    REQUIRE(session != NULL);
    if (!session->finished) spkv_frontend_finish(session->front);
    session->finished = true;
    return SPKV_OK;
}

spkv_status spkv_session_reset(spkv_session *session, spkv_error *error) {
    REQUIRE(session != NULL);
    spkv_frontend_reset(session->front);
    memset(session->state, 0, session->core.plan.state);
    start(session);
    return SPKV_OK;
}

/* How many of the gate's rows lie before the latest checkpoint. */
static int checkpoint(const spkv_session *session) {
    int settled = session->gate.settled, whole_steps = settled / CHECKPOINT * CHECKPOINT;
    if (session->finished) return settled;
    if (session->window) return whole_steps;
    return session->dropped ? 0 : MIN(whole_steps, MOST_EARLY_ROWS);
}

void spkv_session_enroll(spkv_session *session) {
    const engine *core = &session->core;
    memset(session->payload, 0, core->plan.payload);
    core->strategy.enroll(&core->context.public, session->seen.state, session->payload);
}

spkv_status spkv_session_gather(spkv_session *session, spkv_error *error) {
    const engine *core = &session->core;
    evidence *seen = &session->seen;
    int end = checkpoint(session), first = session->window ? MAX(end - session->window, 0) : 0;
    if (seen->serial == session->dropped + (uint64_t)end) return SPKV_OK;
    seen->serial = UINT64_MAX; /* until all of it is there */
    seen->sums = session->sums;
    memcpy(seen->state, session->state, core->plan.state);
    feed_strategy(session, seen->state, &seen->sums, first, end - first);
    seen->quality = spkv_quality(&seen->sums);
    seen->quality.oddness = spkv_oddness(core->model->spread, &seen->sums);
    if (seen->quality.seconds > 0 && core->strategy.conclude)
        core->strategy.conclude(&core->context.public, seen->state);
    if (seen->quality.seconds > 0 && core->strategy.embed) {
        spkv_session_enroll(session);
        if (spkv_engine_embed(core, session->payload, seen->embedding, NULL) != SPKV_OK)
            return FAIL(error, SPKV_ERROR_DAMAGED,
                        "the model gives no finite embedding of this audio");
        spkv_probe_set(&seen->query, seen->embedding, (int)core->plan.embedding);
        seen->norm =
            spkv_cohort_statistics(spkv_engine_cohort(core), core->context.kernels, &seen->query);
    }
    seen->serial = session->dropped + (uint64_t)end;
    return SPKV_OK;
}

spkv_status spkv_session_gather_final(spkv_session *session, spkv_error *error) {
    if (!session->finished) return FAIL(error, SPKV_ERROR_STATE, "the session is not finished");
    return spkv_session_gather(session, error);
}

speech_quality spkv_session_quality(const spkv_session *session) {
    quality_sums sums = session->sums;
    feed_strategy(session, NULL, &sums, 0, session->gate.settled);
    return spkv_quality(&sums);
}

double spkv_session_clipped_share(const spkv_session *session) {
    return spkv_frontend_clipped_seconds(session->front) * FRAMES_PER_SECOND /
           (double)MAX(session->heard_speech_frames, 1U);
}

spkv_status spkv_session_embedding(spkv_session *session, float *embedding, uint32_t capacity,
                                   uint32_t *count, spkv_error *error) {
    REQUIRE(session != NULL && embedding != NULL && count != NULL);
    uint32_t dimension = session->core.plan.embedding;
    if (!dimension)
        return FAIL(error, SPKV_ERROR_UNSUPPORTED, "strategy '%s' has no embedding",
                    session->core.strategy.name);
    REQUIRE(capacity >= dimension);
    TRY(spkv_session_gather(session, error));
    if (session->seen.quality.seconds == 0)
        return FAIL(error, SPKV_ERROR_TOO_LITTLE, "no speech has been heard");
    memcpy(embedding, session->seen.embedding, sizeof *embedding * dimension);
    *count = dimension;
    return SPKV_OK;
}
