/* Listening to a conversation: from samples to a tape, and to its pieces with their embeddings. */
#ifndef SPKV_CONVERSATION_HEARING_H
#define SPKV_CONVERSATION_HEARING_H

#include "conversation/cuts.h"
#include "conversation/piece.h"
#include "conversation/tape.h"
#include "speaker/engine.h"

/* Starts as zeros and does not move. Call spkv_hearing_release even after a failure. */
typedef struct {
    engine core;
    spkv_audio_format format;
    frontend *front;
    speech_gate gate; /* the rows that are in no piece yet; they are the last on the tape */
    row_tape tape;
    cutter knife;
    growing_array pieces, vectors;
    void *state, *payload;
    uint64_t samples, last_speech_frame;
    double clipped_before; /* the front end's count a batch ago, since it runs one ahead */
    double clipped_on_tape;
    bool ended, lost_embedding;
} hearing;

spkv_status spkv_hearing_init(hearing *ear, const spkv_setup *setup,
                              const spkv_audio_format *format, spkv_error *error);
spkv_status spkv_hearing_feed(hearing *ear, const void *samples, uint64_t count, spkv_error *error);
/* After this the pieces stay where they are, and have their vectors. It can be called again. */
spkv_status spkv_hearing_end(hearing *ear, spkv_error *error);
void spkv_hearing_release(hearing *ear);

static inline int piece_count(const hearing *ear) {
    return (int)(ear->pieces.size / sizeof(piece));
}

#endif
