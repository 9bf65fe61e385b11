/* Keeps speech and the short pauses around it, and drops the rest. */
#ifndef SPKV_FRONTEND_GATE_H
#define SPKV_FRONTEND_GATE_H

#include "frontend/quality.h"

enum { MOST_UNSETTLED = 60 };

typedef struct {
    frame_rows rows;
    int settled; /* rows that stay whatever follows; the others may lead into speech */
    int pause;   /* frames since the last speech */
    bool heard_speech;
    int dimension, filters;
} speech_gate;

/* The owner must keep `settled` MOST_UNSETTLED rows short of `capacity` while it adds frames.
 * False if memory is short. */
bool spkv_gate_init(speech_gate *gate, const feature_settings *settings, size_t capacity);
void spkv_gate_reset(speech_gate *gate);
void spkv_gate_add(speech_gate *gate, const frame_batch *batch, int index, uint64_t earlier_frames);
/* Keeps the settled rows, and starts afresh after them. */
void spkv_gate_end_utterance(speech_gate *gate);
/* Adds what a strategy is given of those rows to `to`, which has room. */
void spkv_gate_append(speech_gate *to, const speech_gate *from, int first, int count);
void spkv_gate_drop_oldest(speech_gate *gate, int count);
frame_rows spkv_gate_rows(const speech_gate *gate, int first, int count);
void spkv_gate_free(speech_gate *gate);

frame_rows spkv_rows_within(const frame_rows *rows, const feature_settings *settings, int first,
                            int count);

static inline spkv_frames frames_of(const frame_rows *rows) {
    return (spkv_frames){sizeof(spkv_frames), (uint32_t)rows->count, rows->features, rows->powers,
                         rows->speech};
}

#endif
