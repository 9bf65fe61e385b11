#include "speaker/rows.h"

#include <string.h>

/* Stores keep entries, so raise it whenever spkv_claim_prepare comes to yield other values. */
enum { ENTRY_REVISION = 1, PACKED_GROUP = 4 };

member_rows spkv_rows_empty(const engine *core) {
    size_t dimension = core->plan.embedding;
    return (member_rows){.widths = {
                             [COLUMN_PACKED] = dimension,
                             [COLUMN_TERMS] = dimension ? sizeof(row_terms) : 0,
                             [COLUMN_NORM] = sizeof(cohort_statistics),
                             [COLUMN_SUMMARY] = spkv_summary_size(core),
                             [COLUMN_VOICEPRINT] = dimension ? 0 : sizeof(spkv_voiceprint *),
                             [COLUMN_SEAT] = sizeof(uint32_t),
                         }};
}

size_t spkv_entry_size(const engine *core) {
    member_rows rows = spkv_rows_empty(core);
    size_t size = 0;
    for (column i = 0; i < COLUMN_VOICEPRINT; i++) size += rows.widths[i];
    return size;
}

uint64_t spkv_entry_key(const engine *core) {
    const spkv_strategy *strategy = &core->strategy;
    if (!core->plan.embedding || core->strategy_address != spkv_strategy_find(strategy->name))
        return 0;
    const spkv_calibration *calibration = core->calibration;
    const uint64_t causes[] = {
        ENTRY_REVISION,
        spkv_entry_size(core),
        core->model->info.fingerprint,
        spkv_hash(strategy->name, strlen(strategy->name)),
        spkv_hash(core->options, sizeof core->options),
        calibration ? (uint64_t)container_checksum(calibration->data, calibration->size) : 0};
    return spkv_hash(causes, sizeof causes) | 1;
}

spkv_status spkv_entry_make(const engine *core, const spkv_voiceprint *voiceprint, void *entry,
                            spkv_error *error) {
    TRY(spkv_engine_check_voiceprint(core, voiceprint, error));
    int8_t packed[CHANNEL_STEP * MAX_EMBEDDING];
    row_terms terms;
    union {
        claim_summary fields;
        char bytes[MAX_SUMMARY];
    } summary;
    vector_store one = {
        .table.dimension = (int)core->plan.embedding, .packed.data = packed, .terms.data = &terms};
    TRY(spkv_claim_prepare(core, &voiceprint->fields, voiceprint->fields.payload,
                           spkv_engine_cohort(core), &one, &summary.fields, error));
    cohort_statistics norm = statistics_of(&summary.fields.side);
    member_rows made = spkv_rows_empty(core);
    made.columns[COLUMN_PACKED] = (char *)packed;
    made.columns[COLUMN_TERMS] = (char *)&terms;
    made.columns[COLUMN_NORM] = (char *)&norm;
    made.columns[COLUMN_SUMMARY] = summary.bytes;
    spkv_rows_get(&made, 0, entry);
    return SPKV_OK;
}

static void free_columns(char **columns) {
    for (column i = 0; i < COLUMNS; i++) spkv_free(columns[i]);
}

bool spkv_rows_reserve(member_rows *rows, size_t more) {
    if (more <= rows->capacity - rows->count) return true;
    size_t capacity = ROUND_UP(MAX(rows->count + more, 2 * rows->capacity), CHANNEL_STEP);
    char *columns[COLUMNS];
    bool allocated = true;
    for (column i = 0; i < COLUMNS; i++) {
        columns[i] = allocated ? spkv_alloc(capacity, rows->widths[i]) : NULL;
        allocated = columns[i] != NULL;
    }
    if (!allocated) {
        free_columns(columns);
        return false;
    }
    for (column i = 0; i < COLUMNS && rows->count; i++)
        memcpy(columns[i], rows->columns[i], ROUND_UP(rows->count, CHANNEL_STEP) * rows->widths[i]);
    free_columns(rows->columns);
    memcpy(rows->columns, columns, sizeof columns);
    rows->capacity = capacity;
    rows->vectors = (vector_table){(int)rows->widths[COLUMN_PACKED], capacity,
                                   cell_of(rows, COLUMN_PACKED, 0), cell_of(rows, COLUMN_TERMS, 0)};
    return true;
}

/* The kernels want each group of a vector's values beside those of its neighbours. */
static char *first_group(const member_rows *rows, size_t row) {
    return rows->columns[COLUMN_PACKED] + packed_index(row, 0, (int)rows->widths[COLUMN_PACKED]);
}

void spkv_rows_set(member_rows *rows, size_t row, const void *entry,
                   const spkv_voiceprint *voiceprint) {
    const char *next = entry;
    char *packed = first_group(rows, row);
    size_t dimension = rows->widths[COLUMN_PACKED];
    for (size_t i = 0; i < dimension; i += PACKED_GROUP)
        memcpy(packed + i * CHANNEL_STEP, next + i, PACKED_GROUP);
    next += dimension;
    for (column i = COLUMN_TERMS; i < COLUMN_VOICEPRINT; next += rows->widths[i++])
        memcpy(cell_of(rows, i, row), next, rows->widths[i]);
    if (row == rows->count) rows->count++;
    if (!rows->widths[COLUMN_VOICEPRINT]) return;
    if (voiceprint) add_holder(&voiceprint->holders);
    spkv_voiceprint_free(voiceprint_at(rows, row));
    *(const spkv_voiceprint **)cell_of(rows, COLUMN_VOICEPRINT, row) = voiceprint;
}

claim spkv_rows_claim(const member_rows *rows, size_t row) {
    const spkv_voiceprint *voiceprint = voiceprint_at(rows, row);
    return (claim){cell_of(rows, COLUMN_SUMMARY, row), &rows->vectors, row,
                   voiceprint ? voiceprint->fields.payload : NULL};
}

void spkv_rows_get(const member_rows *rows, size_t row, void *entry) {
    char *next = entry;
    const char *packed = first_group(rows, row);
    size_t dimension = rows->widths[COLUMN_PACKED];
    for (size_t i = 0; i < dimension; i += PACKED_GROUP)
        memcpy(next + i, packed + i * CHANNEL_STEP, PACKED_GROUP);
    next += dimension;
    for (column i = COLUMN_TERMS; i < COLUMN_VOICEPRINT; next += rows->widths[i++])
        memcpy(next, cell_of(rows, i, row), rows->widths[i]);
}

void spkv_rows_remove(member_rows *rows, size_t row) {
    size_t last = rows->count - 1;
    char entry[MAX_ENTRY];
    spkv_rows_get(rows, last, entry);
    spkv_rows_set(rows, row, entry, voiceprint_at(rows, last));
    memmove(cell_of(rows, COLUMN_SEAT, row), cell_of(rows, COLUMN_SEAT, last), sizeof(uint32_t));
    spkv_wipe(entry, sizeof entry);
    spkv_rows_set(rows, last, entry, NULL);
    rows->count--;
}

void spkv_rows_free(member_rows *rows) {
    for (size_t i = 0; rows->widths[COLUMN_VOICEPRINT] && i < rows->count; i++)
        spkv_voiceprint_free(voiceprint_at(rows, i));
    free_columns(rows->columns);
}
