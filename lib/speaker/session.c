/* Listening: from samples to the rows, state and parts that evidence is gathered from. */
#include "speaker/session.h"

#include <string.h>

enum { SETTLING_AT_ONCE = 32 };

_Static_assert(FED_PARTS + 3 * 2 <= MOST_PARTS, "the longest window is three feeds");

void spkv_session_feed_rows(const spkv_session *session, void *state, part_list *parts,
                            quality_sums *sums, int first, int end) {
    const engine *core = &session->core;
    for (int count; first < end; first += count) {
        count = end - first > MAX_FEED_ROWS ? SEGMENT : end - first;
        frame_rows rows = spkv_gate_rows(&session->gate, first, count);
        spkv_frames frames = frames_of(&rows);
        if (parts) spkv_parts_feed(parts, core, state, &rows, session->dropped + (uint64_t)first);
        else if (state) core->strategy.feed(&core->context.public, state, &frames);
        spkv_quality_add(sums, &rows, &core->model->features);
    }
}

voice_list spkv_session_fed_voices(const spkv_session *session) {
    const part_list *list = session->parts;
    if (!list->fed) return (voice_list){0};
    yardstick scale =
        spkv_yardstick(&session->core, &list->parts[0]->voice, spkv_quality(&session->sums).snr_db);
    return spkv_find_voices(list, 0, list->fed, &scale);
}

/* The sample is then of the latest speech that is not theirs. */
static void sample_past_ignored(spkv_session *session) {
    part_set kept = spkv_session_fed_voices(session).voices[0];
    for (int i = 0; i < session->parts->fed; i++) {
        const part *next = session->parts->parts[i];
        int first = (int)(next->first_row - session->dropped);
        int count = (int)(next->end_row - next->first_row);
        if (!has_part(kept, i) || next->first_row < session->dropped + (uint64_t)session->fed)
            continue;
        spkv_gate_drop_oldest(&session->sample, MAX(session->sample.settled + count - SEGMENT, 0));
        spkv_gate_append(&session->sample, &session->gate, first, count);
    }
}

static void feed_segment(spkv_session *session) {
    part_list *parts = session->parts;
    if (parts) parts->count = parts->fed;
    spkv_session_feed_rows(session, session->state, parts, &session->sums, session->fed,
                           session->fed + SEGMENT);
    if (parts) {
        spkv_parts_keep(parts, &session->core);
        /* The evidence may be of parts that have now moved. */
        spkv_session_unfocus(session);
        session->seen.end_row = UINT64_MAX;
    }
    uint64_t number = (session->dropped + (uint64_t)session->fed) / SEGMENT;
    if (parts && session->core.ignored) {
        sample_past_ignored(session);
    } else if ((number & (number - 1)) == 0) {
        /* The first, or one from the later half, however long the audio turns out to be. */
        spkv_gate_reset(&session->sample);
        spkv_gate_append(&session->sample, &session->gate, session->fed, SEGMENT);
    }
    session->fed += SEGMENT;
}

static size_t tally_at(const spkv_session *session, int row) {
    return (size_t)((session->dropped + (uint64_t)row) / CHECKPOINT % CLIPPING_TALLIES);
}

static void tally_clipping(spkv_session *session, clipping_tally added) {
    size_t now = tally_at(session, session->gate.settled);
    clipping_tally *tallies[] = {&session->clipping, &session->recent_clipping[now]};
    for (size_t i = 0; i < COUNT_OF(tallies); i++) {
        tallies[i]->clipped_seconds += added.clipped_seconds;
        tallies[i]->speech_frames += added.speech_frames;
    }
    session->recent_clipping[(now + 1) % CLIPPING_TALLIES] = (clipping_tally){0};
}

clipping_tally spkv_session_clipping(const spkv_session *session, int first, int end) {
    clipping_tally sum = {0};
    for (int row = whole_checkpoints(first); row < end; row += CHECKPOINT) {
        sum.clipped_seconds += session->recent_clipping[tally_at(session, row)].clipped_seconds;
        sum.speech_frames += session->recent_clipping[tally_at(session, row)].speech_frames;
    }
    return sum;
}

/* Starts the evidence afresh, from that row of the gate. */
static void forget_before(spkv_session *session, int first) {
    clipping_tally kept = first < session->gate.settled
                              ? spkv_session_clipping(session, first, session->gate.settled)
                              : (clipping_tally){0};
    session->earlier_turns += session->dropped + (uint64_t)session->gate.settled >= CHECKPOINT;
    spkv_gate_drop_oldest(&session->gate, first);
    spkv_gate_reset(&session->sample);
    spkv_engine_reset(&session->core, session->state);
    session->dropped = 0;
    session->fed = 0;
    session->sums = (quality_sums){0};
    memset(session->recent_clipping, 0, sizeof session->recent_clipping);
    session->clipping = session->recent_clipping[0] = kept;
    if (session->parts) spkv_parts_reset(session->parts);
    spkv_session_unfocus(session);
    session->seen = (evidence){.state = session->seen.state};
    if (session->aside) *session->aside = (evidence){.state = session->aside->state};
    if (session->listener) session->listener->end_row = UINT64_MAX;
}

static void follow(spkv_session *session, int added_rows) {
    follower *own = session->follow;
    const speech_gate *gate = &session->gate;
    own->rows_since_glimpse += added_rows;
    if (own->rows_since_glimpse < GLIMPSE_STEP || gate->settled < GLIMPSE_ROWS) return;
    own->rows_since_glimpse = 0;
    frame_rows rows = spkv_gate_rows(gate, gate->settled - GLIMPSE_ROWS, GLIMPSE_ROWS);
    if (!spkv_follower_hear(own, &session->core, &rows, session->parts->state, session->payload))
        return;
    int first = 0;
    while (first < gate->settled && gate->rows.frames[first] < own->change_frame) first++;
    /* The change may have come a little later than it seemed to. */
    forget_before(session, MIN(first + GLIMPSE_STEP, gate->settled));
}

/* Several voices in one turn may be a change that was missed. It starts afresh, or it would stay
 * undecided to the end of the call. */
static void recover(spkv_session *session) {
    if (session->core.settings[SETTING_VOICES] != VOICES_ONE ||
        spkv_session_fed_voices(session).count < 2)
        return;
    forget_before(session, session->fed);
}

/* Whoever speaks after a long silence must not be taken for whoever spoke before it. */
static void let_lapse(spkv_session *session, uint64_t frame, bool is_speech) {
    uint64_t lapse = (uint64_t)(session->core.settings[SETTING_LAPSE_SECONDS] * FRAMES_PER_SECOND);
    if (is_speech && !(session->follow && session->follow->hears_ignored))
        session->spoken_frame = frame;
    if (session->spoken_frame > frame || frame - session->spoken_frame < lapse) return;
    session->spoken_frame = UINT64_MAX;
    forget_before(session, session->gate.settled);
}

void spkv_session_take_batch(void *receiver, const frame_batch *batch) {
    spkv_session *session = receiver;
    speech_gate *gate = &session->gate;
    /* The front end has counted the next batch's samples too. */
    double *before = session->clipped_before, clipped = before[0] - before[1];
    before[1] = before[0];
    before[0] = spkv_frontend_clipped_seconds(session->front);
    for (int t = 0; t < batch->count; t++) {
        int settled = gate->settled;
        bool is_speech = batch->speech[t] >= SPEECH_THRESHOLD;
        spkv_gate_add(gate, batch, t, session->earlier_frames);
        tally_clipping(session, (clipping_tally){clipped / batch->count, is_speech});
        if (session->follow) follow(session, gate->settled - settled);
        if (session->follow || session->window)
            let_lapse(session, session->earlier_frames + batch->first + (uint64_t)t, is_speech);
        if (gate->settled - session->fed >= MAX_FEED_ROWS) {
            feed_segment(session);
            if (session->follow && session->parts) recover(session);
        }
        int spent = MIN(session->fed, whole_checkpoints(gate->settled) - session->kept);
        if (spent <= 0) continue;
        spkv_gate_drop_oldest(gate, spent);
        session->dropped += (uint64_t)spent;
        session->fed -= spent;
    }
}

static void begin_utterance(spkv_session *session) {
    spkv_frontend_reset(session->front);
    session->finished = false;
    session->samples = 0;
    session->clipped_before[0] = session->clipped_before[1] = 0;
}

static void start(spkv_session *session) {
    begin_utterance(session);
    spkv_gate_reset(&session->gate);
    forget_before(session, 0);
    session->earlier_frames = 0;
    session->spoken_frame = UINT64_MAX;
    session->earlier_utterances = session->earlier_turns = 0;
    session->earlier_talkers = false;
    if (session->follow) spkv_follower_reset(session->follow, &session->core);
}

static spkv_status equip(spkv_session *session, const spkv_audio_format *format,
                         spkv_error *error) {
    engine *core = &session->core;
    const feature_settings *features = &core->model->features;
    TRY(spkv_frontend_create(features, core->context.kernels, format, spkv_session_take_batch,
                             session, &session->front, error));
    TRY(spkv_frontend_choose_channel(session->front, (uint32_t)core->settings[SETTING_CHANNEL],
                                     error));
    TRY(spkv_engine_equip(core, error));
    session->window = (int)core->settings[SETTING_WINDOW] * FRAMES_PER_SECOND;
    bool roomy = core->plan.embedding || core->settings[SETTING_PHRASE];
    session->kept = MAX(session->window, roomy ? KEPT_ROWS : SEGMENT);
    core->settings[SETTING_PHRASE] = 1; /* whatever the set-up says, words are checked */
    session->state = spkv_alloc(1, core->plan.state);
    session->seen.state = spkv_alloc(1, core->plan.state);
    if (core->plan.embedding && !(session->payload = spkv_alloc(1, core->plan.payload)))
        return FAIL_MEMORY(error);
    if (spkv_engine_sorts_voices(core) && !(session->parts = spkv_parts_create(core)))
        return FAIL_MEMORY(error);
    if (core->settings[SETTING_FOLLOW] && !(session->follow = spkv_alloc(1, sizeof(follower))))
        return FAIL_MEMORY(error);
    session->last.row.table.dimension = (int)core->plan.embedding;
    session->last.summary = spkv_alloc(1, spkv_summary_size(core));
    int most_settled = MAX(session->kept + CHECKPOINT, MAX_FEED_ROWS) + SETTLING_AT_ONCE;
    if (!session->state || !session->seen.state || !session->last.summary ||
        !spkv_vectors_reserve(&session->last.row) ||
        !spkv_gate_init(&session->gate, features, (size_t)most_settled + MOST_UNSETTLED) ||
        !spkv_gate_init(&session->sample, features, SEGMENT))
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
    spkv_gate_free(&session->sample);
    spkv_parts_free(session->parts);
    spkv_free(session->follow);
    spkv_foil_free(session->foil);
    spkv_free(session->last.summary);
    spkv_vectors_free(&session->last.row);
    spkv_free(session->state);
    spkv_free(session->seen.state);
    if (session->aside) spkv_free(session->aside->state);
    spkv_free(session->aside);
    spkv_free(session->listener);
    spkv_free(session->payload);
    spkv_engine_release(&session->core);
    spkv_free(session);
}

spkv_status spkv_session_feed(spkv_session *session, const void *samples, uint64_t count,
                              spkv_error *error) {
    REQUIRE(session != NULL);
    if (session->finished)
        return FAIL(error, SPKV_ERROR_STATE, "the session is finished; continue or reset it");
    TRY(spkv_frontend_feed(session->front, samples, count, error));
    session->samples += count;
    return SPKV_OK;
}

spkv_status spkv_session_finish(spkv_session *session, spkv_error *error) {
    REQUIRE(session != NULL);
    if (!session->finished) spkv_frontend_finish(session->front);
    session->finished = true;
    return SPKV_OK;
}

spkv_status spkv_session_continue(spkv_session *session, spkv_error *error) {
    REQUIRE(session != NULL);
    if (!session->finished) return FAIL(error, SPKV_ERROR_STATE, "the session is not finished");
    uint64_t second = spkv_frontend_frame_start(session->front, FRAMES_PER_SECOND);
    session->earlier_frames += (session->samples * FRAMES_PER_SECOND + second / 2) / second;
    /* Silence got no decision, and so has used up none of the rate. */
    session->earlier_utterances += session->gate.heard_speech;
    session->earlier_talkers |= spkv_frontend_mixes_talkers(session->front);
    spkv_gate_end_utterance(&session->gate);
    begin_utterance(session);
    return SPKV_OK;
}

spkv_status spkv_session_reset(spkv_session *session, spkv_error *error) {
    REQUIRE(session != NULL);
    start(session);
    return SPKV_OK;
}
