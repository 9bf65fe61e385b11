/* All the rows of a recording that the gate has kept, in half the memory. */
#ifndef SPKV_CONVERSATION_TAPE_H
#define SPKV_CONVERSATION_TAPE_H

#include "base/memory.h"
#include "frontend/gate.h"

typedef struct {
    uint32_t frame;
    float speech, ranges[RANGE_COUNT];
    float clipped_seconds; /* since the row before */
    uint16_t values[];     /* the powers, then any features, as bfloat16 */
} tape_row;

/* Starts as zeros, but for the settings and the gate's two widths. */
typedef struct {
    const feature_settings *settings;
    int filters, dimension;
    int count;
    growing_array pages; /* pointers, so that growing copies no rows */
} row_tape;

/* After true, appending that many rows cannot fail. */
bool spkv_tape_reserve(row_tape *tape, size_t rows);
void spkv_tape_append(row_tape *tape, const frame_rows *row, float clipped_seconds);
const tape_row *spkv_tape_at(const row_tape *tape, int row);
/* Makes a batch of that one row. */
void spkv_tape_play(const row_tape *tape, int row, frame_batch *batch);
void spkv_tape_free(row_tape *tape);

#endif
