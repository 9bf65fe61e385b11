#include "conversation/hearing.h"

enum {
    MOST_HOURS = 24,
    UNCUT_TAIL = 250,     /* rows that wait for more to follow them */
    MOST_ROWS_LATE = 192, /* held back by the front end and the gate */
    SETTLING_AT_ONCE = 32,
    LEAST_PIECE_ROWS = 16,
    PAUSE_FRAMES = 20
};

static void add_piece(hearing *ear, int first, int end) {
    frame_rows rows = spkv_gate_rows(&ear->gate, first, end - first);
    int origin = ear->tape.count - ear->gate.settled, speech_rows = 0;
    piece next = {.first = origin + first, .end = origin + end};
    for (int t = 0; t < rows.count; t++) {
        next.seconds += rows.speech[t] / FRAMES_PER_SECOND;
        if (rows.speech[t] < SPEECH_THRESHOLD) continue;
        if (!speech_rows++)
            next.after_pause = rows.frames[t] > ear->last_speech_frame + PAUSE_FRAMES;
        ear->last_speech_frame = rows.frames[t];
    }
    if (!speech_rows || rows.count < LEAST_PIECE_ROWS) return;
    float *vector =
        spkv_array_append(&ear->vectors, NULL, sizeof(float) * ear->core.plan.embedding);
    ear->lost_embedding |=
        !spkv_engine_embed_rows(&ear->core, &rows, ear->state, ear->payload, vector);
    spkv_array_append(&ear->pieces, &next, sizeof next);
}

/* Makes pieces of the gate's rows, but for at least the last `tail`. */
static void cut(hearing *ear, int tail) {
    frame_rows rows = spkv_gate_rows(&ear->gate, 0, ear->gate.settled);
    spkv_weigh_cuts(&ear->knife, &rows);
    int first = 0;
    while (first < rows.count) {
        int end = spkv_next_cut(&ear->knife, first, rows.count);
        if (end > rows.count - tail) break;
        add_piece(ear, first, end);
        first = end;
    }
    spkv_gate_drop_oldest(&ear->gate, first);
}

static void take_batch(void *receiver, const frame_batch *batch) {
    hearing *ear = receiver;
    speech_gate *gate = &ear->gate;
    double clipped = ear->clipped_before;
    ear->clipped_before = spkv_frontend_clipped_seconds(ear->front);
    for (int t = 0; t < batch->count; t++) {
        int row = gate->settled;
        spkv_gate_add(gate, batch, t, 0);
        for (; row < gate->settled; row++) {
            frame_rows settled = spkv_gate_rows(gate, row, 1);
            spkv_tape_append(&ear->tape, &settled, (float)(clipped - ear->clipped_on_tape));
            ear->clipped_on_tape = clipped;
        }
        if (gate->settled > MOST_CUT_ROWS - 2 * SETTLING_AT_ONCE) cut(ear, UNCUT_TAIL);
    }
}

/* The front end's callback cannot fail, so room is made before it runs. */
static spkv_status make_room(hearing *ear, uint64_t samples, spkv_error *error) {
    size_t rows = (size_t)(samples * FRAMES_PER_SECOND / ear->format.rate) + MOST_ROWS_LATE;
    size_t pieces = (rows + MOST_CUT_ROWS) / SHORTEST_PIECE + 1;
    if (spkv_tape_reserve(&ear->tape, rows) &&
        spkv_array_reserve(&ear->pieces, pieces * sizeof(piece)) &&
        spkv_array_reserve(&ear->vectors, pieces * sizeof(float) * ear->core.plan.embedding))
        return SPKV_OK;
    return FAIL_MEMORY(error);
}

spkv_status spkv_hearing_init(hearing *ear, const spkv_setup *setup,
                              const spkv_audio_format *format, spkv_error *error) {
    engine *core = &ear->core;
    TRY(spkv_engine_init(core, setup, error));
    if (!core->plan.embedding)
        return FAIL(error, SPKV_ERROR_UNSUPPORTED,
                    "telling speakers apart needs embeddings, and strategy '%s' has none",
                    core->strategy.name);
    core->settings[SETTING_FOLLOW] = 0; /* a speaker's session is of all their turns */
    const feature_settings *features = &core->model->features;
    TRY(spkv_frontend_create(features, core->context.kernels, format, take_batch, ear, &ear->front,
                             error));
    TRY(spkv_frontend_choose_channel(ear->front, (uint32_t)core->settings[SETTING_CHANNEL], error));
    READ_STRUCT(&ear->format, format);
    TRY(spkv_engine_equip(core, error));
    ear->state = spkv_alloc(1, core->plan.state);
    ear->payload = spkv_alloc(1, core->plan.payload);
    if (!ear->state || !ear->payload ||
        !spkv_gate_init(&ear->gate, features, MOST_CUT_ROWS + MOST_UNSETTLED))
        return FAIL_MEMORY(error);
    spkv_gate_reset(&ear->gate);
    spkv_cutter_init(&ear->knife, core->context.kernels, features->filters);
    ear->tape = (row_tape){features, ear->gate.filters, ear->gate.dimension};
    return make_room(ear, 0, error);
}

spkv_status spkv_hearing_feed(hearing *ear, const void *samples, uint64_t count,
                              spkv_error *error) {
    if (ear->ended) return FAIL(error, SPKV_ERROR_STATE, "the diarizer is finished");
    if (count > (uint64_t)MOST_HOURS * 3600 * ear->format.rate - ear->samples)
        return FAIL(error, SPKV_ERROR_LIMIT, "a conversation can last at most %d hours",
                    MOST_HOURS);
    TRY(make_room(ear, count, error));
    TRY(spkv_frontend_feed(ear->front, samples, count, error));
    ear->samples += count;
    return SPKV_OK;
}

spkv_status spkv_hearing_end(hearing *ear, spkv_error *error) {
    if (!ear->ended) {
        TRY(make_room(ear, 0, error));
        spkv_frontend_finish(ear->front);
        cut(ear, 0);
        ear->ended = true;
    }
    if (ear->lost_embedding)
        return FAIL(error, SPKV_ERROR_DAMAGED, "the model gives no finite embedding of this audio");
    piece *pieces = ear->pieces.data;
    for (int i = 0; i < piece_count(ear); i++)
        pieces[i].vector = (const float *)ear->vectors.data + (size_t)i * ear->core.plan.embedding;
    return SPKV_OK;
}

void spkv_hearing_release(hearing *ear) {
    spkv_frontend_free(ear->front);
    spkv_gate_free(&ear->gate);
    spkv_tape_free(&ear->tape);
    spkv_free(ear->pieces.data);
    spkv_free(ear->vectors.data);
    spkv_free(ear->state);
    spkv_free(ear->payload);
    spkv_engine_release(&ear->core);
}
