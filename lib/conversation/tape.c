#include "conversation/tape.h"

#include <string.h>

enum { PAGE_ROWS = 1024 };

static size_t row_size(const row_tape *tape) {
    size_t values = (size_t)tape->filters + (size_t)tape->dimension;
    return sizeof(tape_row) + sizeof(uint16_t) * ROUND_UP(values, 2);
}

static size_t page_count(const row_tape *tape) { return tape->pages.size / sizeof(char *); }

bool spkv_tape_reserve(row_tape *tape, size_t rows) {
    while (page_count(tape) * PAGE_ROWS < (size_t)tape->count + rows) {
        if (!spkv_array_reserve(&tape->pages, sizeof(char *))) return false;
        char *page = spkv_alloc(PAGE_ROWS, row_size(tape));
        if (!page) return false;
        spkv_array_append(&tape->pages, &page, sizeof page);
    }
    return true;
}

const tape_row *spkv_tape_at(const row_tape *tape, int row) {
    char *const *pages = tape->pages.data;
    return (const tape_row *)(pages[row / PAGE_ROWS] + row % PAGE_ROWS * row_size(tape));
}

static void narrow(const float *values, int count, uint16_t *halves) {
    for (int i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        halves[i] = (uint16_t)((bits + 0x8000) >> 16);
    }
}

static void widen(const uint16_t *halves, int count, float *values) {
    for (int i = 0; i < count; i++) {
        uint32_t bits = (uint32_t)halves[i] << 16;
        memcpy(&values[i], &bits, sizeof bits);
    }
}

void spkv_tape_append(row_tape *tape, const frame_rows *row, float clipped_seconds) {
    tape_row *kept = (tape_row *)spkv_tape_at(tape, tape->count++);
    kept->frame = (uint32_t)*row->frames;
    kept->speech = *row->speech;
    kept->clipped_seconds = clipped_seconds;
    memcpy(kept->ranges, row->ranges, sizeof kept->ranges);
    narrow(row->powers, tape->filters, kept->values);
    narrow(row->features, tape->dimension, kept->values + tape->filters);
}

void spkv_tape_play(const row_tape *tape, int row, frame_batch *batch) {
    const tape_row *kept = spkv_tape_at(tape, row);
    batch->first = kept->frame;
    batch->count = 1;
    batch->speech[0] = kept->speech;
    for (int r = 0; r < RANGE_COUNT; r++) batch->ranges[r][0] = kept->ranges[r];
    widen(kept->values, tape->filters, batch->powers);
    widen(kept->values + tape->filters, tape->dimension, batch->features);
}

void spkv_tape_free(row_tape *tape) {
    char **pages = tape->pages.data;
    for (size_t i = 0; i < page_count(tape); i++) spkv_free(pages[i]);
    spkv_free(pages);
}
