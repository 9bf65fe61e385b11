#include "frontend/gate.h"

#include <string.h>

/* Frames that are kept on each side of speech; noise and silence are estimated from them. */
enum { MARGIN = MOST_UNSETTLED / 3, LONG_PAUSE = 1 << 20 };

bool spkv_gate_init(speech_gate *gate, const feature_settings *settings, size_t capacity) {
    frame_rows *rows = &gate->rows;
    gate->filters = settings->filters;
    gate->dimension = settings->kind == FEATURES_MEL ? 0 : settings->dimension;
    rows->frames = spkv_alloc(capacity, sizeof *rows->frames);
    rows->powers =
        spkv_alloc(capacity * (gate->filters + gate->dimension + 1 + RANGE_COUNT), sizeof(float));
    if (!rows->frames || !rows->powers) return false;
    rows->features = rows->powers + capacity * gate->filters;
    rows->speech = rows->features + capacity * gate->dimension;
    rows->ranges = (float(*)[RANGE_COUNT])(rows->speech + capacity);
    return true;
}

void spkv_gate_reset(speech_gate *gate) {
    gate->settled = 0;
    spkv_gate_end_utterance(gate);
}

void spkv_gate_free(speech_gate *gate) {
    spkv_free(gate->rows.frames);
    spkv_free(gate->rows.powers);
}

static void erase(void *array, size_t row_size, int first, int count, int total) {
    char *start = (char *)array + row_size * first;
    memmove(start, start + row_size * count, row_size * (total - first - count));
}

static void erase_rows(speech_gate *gate, int first, int count) {
    frame_rows *rows = &gate->rows;
    erase(rows->features, sizeof(float) * gate->dimension, first, count, rows->count);
    erase(rows->powers, sizeof(float) * gate->filters, first, count, rows->count);
    erase(rows->speech, sizeof *rows->speech, first, count, rows->count);
    erase(rows->ranges, sizeof *rows->ranges, first, count, rows->count);
    erase(rows->frames, sizeof *rows->frames, first, count, rows->count);
    rows->count -= count;
}

void spkv_gate_drop_oldest(speech_gate *gate, int count) {
    erase_rows(gate, 0, count);
    gate->settled -= count;
}

void spkv_gate_add(speech_gate *gate, const frame_batch *batch, int index,
                   uint64_t earlier_frames) {
    frame_rows *rows = &gate->rows;
    bool speech = batch->speech[index] >= SPEECH_THRESHOLD;
    gate->pause = speech ? 0 : MIN(gate->pause + 1, LONG_PAUSE);
    gate->heard_speech |= speech;
    if (batch->ranges[RANGE_VOICE][index] < SILENCE_POWER) return;
    int unsettled = rows->count - gate->settled;
    if (unsettled > MARGIN && (speech || unsettled == MOST_UNSETTLED))
        erase_rows(gate, gate->settled, unsettled - MARGIN);
    int row = rows->count++;
    memcpy(rows->features + row * gate->dimension, batch->features + index * gate->dimension,
           sizeof(float) * gate->dimension);
    memcpy(rows->powers + row * gate->filters, batch->powers + index * gate->filters,
           sizeof(float) * gate->filters);
    for (int r = 0; r < RANGE_COUNT; r++) rows->ranges[row][r] = batch->ranges[r][index];
    rows->speech[row] = batch->speech[index];
    rows->frames[row] = earlier_frames + batch->first + (uint64_t)index;
    if (gate->pause <= MARGIN) gate->settled = rows->count;
}

void spkv_gate_end_utterance(speech_gate *gate) {
    gate->rows.count = gate->settled;
    gate->pause = LONG_PAUSE;
    gate->heard_speech = false;
}

void spkv_gate_append(speech_gate *to, const speech_gate *from, int first, int count) {
    frame_rows rows = spkv_gate_rows(from, first, count), end = spkv_gate_rows(to, to->settled, 0);
    memcpy(end.features, rows.features, sizeof(float) * count * from->dimension);
    memcpy(end.powers, rows.powers, sizeof(float) * count * from->filters);
    memcpy(end.speech, rows.speech, sizeof(float) * count);
    to->rows.count = to->settled += count;
}

static frame_rows within(const frame_rows *rows, int filters, int dimension, int first, int count) {
    float *powers = rows->powers + first * filters;
    return (frame_rows){count,
                        dimension ? rows->features + first * dimension : powers,
                        powers,
                        rows->speech + first,
                        rows->ranges + first,
                        rows->frames + first};
}

frame_rows spkv_gate_rows(const speech_gate *gate, int first, int count) {
    return within(&gate->rows, gate->filters, gate->dimension, first, count);
}

frame_rows spkv_rows_within(const frame_rows *rows, const feature_settings *settings, int first,
                            int count) {
    return within(rows, settings->filters, settings->kind == FEATURES_MEL ? 0 : settings->dimension,
                  first, count);
}
