/* Who spoke when: from a recording's pieces to turns, and to a session for each speaker. */
#include "conversation/background.h"
#include "conversation/clustering.h"
#include "conversation/hearing.h"
#include "speaker/session.h"

enum {
    LONGEST_PAUSE_IN_TURN = 70, /* frames */
    NEAR_CHANGE = 20            /* frames from a cut, which may hold some of the other voice */
};

struct spkv_diarizer {
    hearing ear;
    uint32_t wanted, speakers;
    growing_array turns;
    bool finished;
};

spkv_status spkv_diarizer_create(const spkv_setup *setup, const spkv_audio_format *format,
                                 uint32_t speakers, spkv_diarizer **diarizer, spkv_error *error) {
    REQUIRE_OUTPUT(diarizer);
    if (speakers > MOST_GIVEN_SPEAKERS)
        return FAIL(error, SPKV_ERROR_LIMIT, "at most %d speakers can be asked for",
                    MOST_GIVEN_SPEAKERS);
    spkv_diarizer *made = spkv_alloc(1, sizeof *made);
    if (!made) return FAIL_MEMORY(error);
    made->wanted = speakers;
    spkv_status status = spkv_hearing_init(&made->ear, setup, format, error);
    if (status == SPKV_OK) *diarizer = made;
    else spkv_diarizer_free(made);
    return status;
}

void spkv_diarizer_free(spkv_diarizer *diarizer) {
    if (!diarizer) return;
    spkv_hearing_release(&diarizer->ear);
    spkv_free(diarizer->turns.data);
    spkv_free(diarizer);
}

spkv_status spkv_diarizer_feed(spkv_diarizer *diarizer, const void *samples, uint64_t count,
                               spkv_error *error) {
    REQUIRE(diarizer != NULL);
    return spkv_hearing_feed(&diarizer->ear, samples, count, error);
}

static bool find_speakers(spkv_diarizer *diarizer) {
    hearing *ear = &diarizer->ear;
    piece *pieces = ear->pieces.data;
    int count = piece_count(ear), dimension = (int)ear->core.plan.embedding;
    for (int i = 0; i < count; i++) pieces[i].speaker = 0;
    int speakers = spkv_cluster(pieces, count, dimension, 0);
    int dismissed =
        speakers < 0 ? -1 : spkv_dismiss_background(&ear->tape, pieces, count, speakers);
    if (dismissed < 0) return false;
    if (dismissed || diarizer->wanted)
        speakers = spkv_cluster(pieces, count, dimension, (int)diarizer->wanted);
    diarizer->speakers = (uint32_t)speakers;
    return speakers >= 0;
}

static bool find_turns(spkv_diarizer *diarizer) {
    const hearing *ear = &diarizer->ear;
    const piece *pieces = ear->pieces.data;
    spkv_turn *turn = NULL;
    uint32_t end_frame = 0;
    diarizer->turns.size = 0;
    for (const piece *next = pieces; next < pieces + piece_count(ear); next++)
        for (int row = next->first; row < next->end && next->speaker != NOBODY; row++) {
            const tape_row *kept = spkv_tape_at(&ear->tape, row);
            if (kept->speech < SPEECH_THRESHOLD) continue;
            if (!turn || turn->speaker != (uint32_t)next->speaker ||
                kept->frame >= end_frame + LONGEST_PAUSE_IN_TURN) {
                spkv_turn begun = {sizeof begun, (uint32_t)next->speaker,
                                   spkv_frontend_frame_start(ear->front, kept->frame)};
                turn = spkv_array_append(&diarizer->turns, &begun, sizeof begun);
                if (!turn) return false;
            }
            end_frame = kept->frame + 1;
            turn->end_sample = spkv_frontend_frame_start(ear->front, end_frame);
        }
    return true;
}

static uint64_t turn_count(const spkv_diarizer *diarizer) {
    return diarizer->turns.size / sizeof(spkv_turn);
}

spkv_status spkv_diarizer_finish(spkv_diarizer *diarizer, uint32_t *speakers, uint64_t *turns,
                                 spkv_error *error) {
    REQUIRE(diarizer != NULL && speakers != NULL && turns != NULL);
    TRY(spkv_hearing_end(&diarizer->ear, error));
    if (!diarizer->finished && !(find_speakers(diarizer) && find_turns(diarizer)))
        return FAIL_MEMORY(error);
    diarizer->finished = true;
    *speakers = diarizer->speakers;
    *turns = turn_count(diarizer);
    return SPKV_OK;
}

static spkv_status check_finished(const spkv_diarizer *diarizer, spkv_error *error) {
    if (diarizer->finished) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_STATE, "the diarizer is not finished");
}

spkv_status spkv_diarizer_turns(const spkv_diarizer *diarizer, spkv_turn *turns, uint64_t capacity,
                                spkv_error *error) {
    REQUIRE(diarizer != NULL);
    TRY(check_finished(diarizer, error));
    uint64_t count = turn_count(diarizer);
    REQUIRE(capacity >= count);
    if (count) REQUIRE_STRUCT(turns);
    for (uint64_t i = 0; i < count; i++) {
        spkv_turn *theirs = ELEMENT_AT(turns, i);
        theirs->size = turns->size;
        WRITE_STRUCT(theirs, (const spkv_turn *)diarizer->turns.data + i);
    }
    return SPKV_OK;
}

static void play_piece(const hearing *ear, int index, frame_batch *batch, spkv_session *session) {
    const row_tape *tape = &ear->tape;
    const piece *own = (const piece *)ear->pieces.data + index;
    int64_t after = -1, before = INT64_MAX;
    if (index > 0 && own[-1].speaker != own->speaker)
        after = (int64_t)spkv_tape_at(tape, own[-1].end - 1)->frame + NEAR_CHANGE;
    if (index + 1 < piece_count(ear) && own[1].speaker != own->speaker)
        before = (int64_t)spkv_tape_at(tape, own[1].first)->frame - NEAR_CHANGE;
    for (int row = own->first; row < own->end; row++) {
        const tape_row *kept = spkv_tape_at(tape, row);
        if (kept->frame <= after || kept->frame >= before) continue;
        spkv_tape_play(tape, row, batch);
        /* Its own front end has had no samples, so this is all the clipping that it hears of. */
        session->clipped_before[0] = kept->clipped_seconds;
        session->clipped_before[1] = 0;
        spkv_session_take_batch(session, batch);
    }
}

spkv_status spkv_diarizer_session(const spkv_diarizer *diarizer, uint32_t speaker,
                                  spkv_session **session, spkv_error *error) {
    REQUIRE_OUTPUT(session);
    REQUIRE(diarizer != NULL);
    TRY(check_finished(diarizer, error));
    REQUIRE(speaker < diarizer->speakers);
    const hearing *ear = &diarizer->ear;
    const piece *pieces = ear->pieces.data;
    TRY(spkv_session_make(&ear->core, &ear->format, session, error));
    frame_batch batch;
    for (int i = 0; i < piece_count(ear); i++)
        if (pieces[i].speaker == (int)speaker && !pieces[i].doubtful)
            play_piece(ear, i, &batch, *session);
    return spkv_session_finish(*session, error);
}
