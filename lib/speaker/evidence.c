/* Gathering: from what a session has heard to the evidence that results rest on. */
#include <string.h>

#include "speaker/session.h"

enum { MOST_EARLY_ROWS = 200, LEAST_SAMPLE_ROWS = 50 };

/* How many of the gate's rows lie before the latest checkpoint. */
static int checkpoint(const spkv_session *session) {
    int settled = session->gate.settled;
    if (session->finished) return settled;
    if (session->window) return whole_checkpoints(settled);
    return session->dropped || session->fed ? session->fed
                                            : MIN(whole_checkpoints(settled), MOST_EARLY_ROWS);
}

static int first_row(const spkv_session *session, int end, bool windowed) {
    return windowed ? MAX(end - session->window, 0) : session->fed;
}

/* The longest run of the evidence's parts that is still in the gate. */
static frame_rows longest_run(const spkv_session *session) {
    frame_rows best = {0};
    int first = 0, end = 0;
    for (int i = 0; i < session->parts->count; i++) {
        const part *next = session->parts->parts[i];
        if (!has_part(session->seen.parts, i) || next->end_row <= session->dropped) continue;
        int start = (int)(MAX(next->first_row, session->dropped) - session->dropped);
        if (start != end) first = start;
        end = (int)(next->end_row - session->dropped);
        int count = MIN(end - first, MAX_FEED_ROWS);
        if (count > best.count) best = spkv_gate_rows(&session->gate, end - count, count);
    }
    return best;
}

static int sample_parts(const spkv_session *session, spkv_frames samples[MOST_FOIL_SEGMENTS]) {
    int count = 0;
    frame_rows runs[MOST_FOIL_SEGMENTS] = {longest_run(session)};
    if (session->core.ignored && !session->seen.windowed)
        runs[1] = spkv_gate_rows(&session->sample, 0, session->sample.settled);
    for (int i = 0; i < MOST_FOIL_SEGMENTS; i++)
        if (runs[i].count >= LEAST_SAMPLE_ROWS) samples[count++] = frames_of(&runs[i]);
    return count;
}

int spkv_session_sample(const spkv_session *session, spkv_frames samples[MOST_FOIL_SEGMENTS]) {
    int end = checkpoint(session);
    int count = session->seen.of_parts ? sample_parts(session, samples) : 0;
    if (count) return count;
    int first = first_row(session, end, session->seen.windowed);
    if (session->focused) {
        first = (int)(session->seen.first_row - session->dropped);
        end = (int)(session->seen.end_row - session->dropped);
    }
    first = MAX(first, end - MAX_FEED_ROWS);
    frame_rows kept = spkv_gate_rows(&session->sample, 0, session->sample.settled);
    frame_rows latest = spkv_gate_rows(&session->gate, first, end - first);
    if (kept.count && !session->seen.windowed && !session->focused)
        samples[count++] = frames_of(&kept);
    if (latest.count) samples[count++] = frames_of(&latest);
    return count;
}

static float share_of(clipping_tally tally) {
    return (float)(tally.clipped_seconds * FRAMES_PER_SECOND / MAX(tally.speech_frames, 1));
}

bool spkv_session_mixes_talkers(const spkv_session *session) {
    return session->earlier_talkers || spkv_frontend_mixes_talkers(session->front);
}

float spkv_session_clipped_share(const spkv_session *session) {
    return share_of(session->clipping);
}

trial_side spkv_session_side(const spkv_session *session, const vector_table *cohort) {
    const evidence *seen = &session->seen;
    trial_side side = {seen->quality.seconds, seen->quality.snr_db, seen->quality.voicing};
    if (session->core.plan.embedding)
        spkv_place_in_cohort(cohort, session->core.context.kernels, &seen->query, &side);
    else side.typicality = -spkv_length(seen->vector, spkv_foil_dimension(&session->core));
    return side;
}

spkv_status spkv_session_payload(const spkv_session *session, void *payload, spkv_error *error) {
    const evidence *seen = &session->seen;
    if (seen->of_parts)
        return spkv_parts_payload(session->parts, &session->core, seen->parts, payload, error);
    spkv_engine_enroll(&session->core, seen->state, payload);
    return SPKV_OK;
}

static spkv_status embed(spkv_session *session, spkv_error *error) {
    const engine *core = &session->core;
    evidence *seen = &session->seen;
    if (spkv_session_payload(session, session->payload, NULL) != SPKV_OK ||
        spkv_engine_embed(core, session->payload, seen->vector, NULL) != SPKV_OK)
        return FAIL(error, SPKV_ERROR_DAMAGED, "the model gives no finite embedding of this audio");
    spkv_probe_set(&seen->query, seen->vector, (int)core->plan.embedding);
    return SPKV_OK;
}

static spkv_status conclude(spkv_session *session, spkv_error *error) {
    const engine *core = &session->core;
    evidence *seen = &session->seen;
    seen->quality = spkv_quality(&seen->sums);
    if (seen->quality.seconds == 0) return SPKV_OK;
    if (core->strategy.conclude && !seen->of_parts)
        core->strategy.conclude(&core->context.public, seen->state);
    if (core->plan.embedding) TRY(embed(session, error));
    else if (core->model->colours)
        spkv_colour(core->model->colours, seen->sums.features, (double)seen->sums.speech_frames,
                    seen->vector);
    seen->side = spkv_session_side(session, spkv_engine_cohort(core));
    return SPKV_OK;
}

/* Narrows the evidence to the voice that is wanted, if there is any other. Without voices=any,
 * several stay together, so that their undecided result has the score of all that was said. */
static spkv_status narrow(spkv_session *session, spkv_error *error) {
    evidence *seen = &session->seen;
    bool apart = spkv_session_voices(session) > 1;
    seen->voice = session->voice;
    if (!apart && !seen->heard.leaves_out) return SPKV_OK;
    seen->of_parts = true;
    seen->parts = 0;
    for (int i = 0; i < seen->heard.count; i++)
        if (!apart || i == seen->voice) seen->parts |= seen->heard.voices[i];
    seen->sums = spkv_parts_quality(session->parts, seen->parts);
    return conclude(session, error);
}

static spkv_status hear_rest(spkv_session *session, int first, int end, spkv_error *error) {
    const engine *core = &session->core;
    evidence *seen = &session->seen;
    part_list *parts = session->parts;
    seen->of_parts = false;
    seen->heard = (voice_list){0};
    seen->sums = seen->windowed ? (quality_sums){0} : session->sums;
    if (seen->windowed) spkv_engine_reset(core, seen->state);
    else memcpy(seen->state, session->state, core->plan.state);
    if (parts) parts->count = parts->fed;
    spkv_session_feed_rows(session, seen->state, parts, &seen->sums, first, end);
    TRY(conclude(session, error));
    if (!parts || seen->quality.seconds == 0) return SPKV_OK;
    yardstick scale = {core, seen->side.snr_db, seen->side.deviation, seen->side.typicality};
    seen->heard = spkv_find_voices(parts, seen->windowed ? parts->fed : 0, parts->count, &scale);
    return SPKV_OK;
}

static spkv_status gather(spkv_session *session, bool windowed, spkv_error *error) {
    evidence *seen = &session->seen;
    spkv_session_unfocus(session);
    int end = checkpoint(session), first = first_row(session, end, windowed);
    uint64_t end_row = session->dropped + (uint64_t)end;
    seen->clipped_share = windowed ? share_of(spkv_session_clipping(session, first, end))
                                   : spkv_session_clipped_share(session);
    bool same = seen->end_row == end_row && (seen->windowed == windowed || !end_row);
    seen->windowed = windowed;
    if (same && seen->voice == session->voice) return SPKV_OK;
    seen->end_row = UINT64_MAX; /* until all of it is there */
    seen->serial = ++session->serials;
    if (!same) TRY(hear_rest(session, first, end, error));
    TRY(narrow(session, error));
    seen->end_row = end_row;
    return SPKV_OK;
}

spkv_status spkv_session_gather(spkv_session *session, spkv_error *error) {
    return gather(session, session->window > 0, error);
}

spkv_status spkv_session_gather_final(spkv_session *session, bool whole, spkv_error *error) {
    if (!session->finished) return FAIL(error, SPKV_ERROR_STATE, "the session is not finished");
    return gather(session, session->window && !whole, error);
}

static void swap_evidence(spkv_session *session) {
    evidence other = *session->aside;
    *session->aside = session->seen;
    session->seen = other;
    session->focused = !session->focused;
}

void spkv_session_unfocus(spkv_session *session) {
    if (session->focused) swap_evidence(session);
}

spkv_status spkv_session_focus(spkv_session *session, int first, int end, spkv_error *error) {
    evidence *seen = &session->seen;
    spkv_session_unfocus(session);
    if (!session->aside && !(session->aside = spkv_alloc(1, sizeof *seen)))
        return FAIL_MEMORY(error);
    if (!session->aside->state &&
        !(session->aside->state = spkv_alloc(1, session->core.plan.state)))
        return FAIL_MEMORY(error);
    swap_evidence(session);
    uint64_t first_row = session->dropped + (uint64_t)first;
    uint64_t end_row = session->dropped + (uint64_t)end;
    if (seen->first_row != first_row || seen->end_row != end_row) {
        *seen = (evidence){.serial = ++session->serials, .state = seen->state};
        spkv_engine_reset(&session->core, seen->state);
        spkv_session_feed_rows(session, seen->state, NULL, &seen->sums, first, end);
        TRY(conclude(session, error));
        seen->first_row = first_row;
        seen->end_row = end_row;
    }
    seen->clipped_share = share_of(spkv_session_clipping(session, first, end));
    return SPKV_OK;
}

speech_quality spkv_session_quality(const spkv_session *session) {
    quality_sums sums = session->sums;
    if (session->core.ignored)
        sums = spkv_parts_quality(session->parts, spkv_session_fed_voices(session).voices[0]);
    else spkv_session_feed_rows(session, NULL, NULL, &sums, session->fed, session->gate.settled);
    return spkv_quality(&sums);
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
    memcpy(embedding, session->seen.vector, sizeof *embedding * dimension);
    *count = dimension;
    return SPKV_OK;
}
