/* What a search reads of each member of a gallery, in columns without gaps. */
#ifndef SPKV_SPEAKER_ROWS_H
#define SPKV_SPEAKER_ROWS_H

#include "speaker/claim.h"

enum {
    MAX_SUMMARY = sizeof(claim_summary) + MAX_EMBEDDING,
    MAX_ENTRY = MAX_EMBEDDING + sizeof(row_terms) + sizeof(cohort_statistics) + MAX_SUMMARY
};

typedef enum {
    COLUMN_PACKED,
    COLUMN_TERMS,
    COLUMN_NORM,
    COLUMN_SUMMARY,
    COLUMN_VOICEPRINT, /* held only without embeddings */
    COLUMN_SEAT,       /* the roster's */
    COLUMNS
} column;

typedef struct {
    size_t count, capacity;
    size_t widths[COLUMNS]; /* in bytes; the first is the embedding's dimension */
    char *columns[COLUMNS];
    vector_table vectors; /* the first two columns, to their capacity */
} member_rows;

static inline void *cell_of(const member_rows *rows, column which, size_t row) {
    return rows->columns[which] + row * rows->widths[which];
}

/* NULL with embeddings. */
static inline spkv_voiceprint *voiceprint_at(const member_rows *rows, size_t row) {
    if (!rows->widths[COLUMN_VOICEPRINT]) return NULL;
    return *(spkv_voiceprint **)cell_of(rows, COLUMN_VOICEPRINT, row);
}

/* An entry is a row's columns before the voiceprint, as plain bytes that a store can keep. */
size_t spkv_entry_size(const engine *core);
/* The same for two set-ups whose entries are the same; 0 if entries do not suffice for a search. */
uint64_t spkv_entry_key(const engine *core);
spkv_status spkv_entry_make(const engine *core, const spkv_voiceprint *voiceprint, void *entry,
                            spkv_error *error);

member_rows spkv_rows_empty(const engine *core);
bool spkv_rows_reserve(member_rows *rows, size_t more);
/* Overwrites a row, or appends one if `row` is the count. */
void spkv_rows_set(member_rows *rows, size_t row, const void *entry,
                   const spkv_voiceprint *voiceprint);
claim spkv_rows_claim(const member_rows *rows, size_t row);
void spkv_rows_get(const member_rows *rows, size_t row, void *entry);
/* The last row takes its place. */
void spkv_rows_remove(member_rows *rows, size_t row);
void spkv_rows_free(member_rows *rows);

#endif
