#include "scoring/cosines.h"

#include <math.h>
#include <string.h>

enum { PROBE_ZERO = 64, PROBE_MAX = 63, ROW_MAX = 127, NEAREST_SHARE = 10, BISECTIONS = 14 };

float spkv_length(const float *vector, uint32_t dimension) {
    float squares = 0;
    for (uint32_t i = 0; i < dimension; i++) squares += vector[i] * vector[i];
    return sqrtf(squares);
}

float spkv_dot(const float *a, const float *b, int dimension) {
    float parts[4] = {0};
    for (int i = 0; i < dimension; i += 4)
        for (int k = 0; k < 4; k++) parts[k] += a[i + k] * b[i + k];
    return parts[0] + parts[1] + parts[2] + parts[3];
}

bool spkv_normalise(float *vector, int dimension) {
    double squares = 0;
    for (int i = 0; i < dimension; i++) squares += (double)vector[i] * vector[i];
    if (!(squares > 1e-30 && squares < INFINITY)) return false;
    float scale = (float)(1 / sqrt(squares));
    for (int i = 0; i < dimension; i++) vector[i] *= scale;
    return true;
}

/* Returns the scale that brings the levels back to unit length. */
static float quantise(const float *vector, int dimension, int largest, int *levels) {
    float peak = 0;
    int squares = 0;
    for (int i = 0; i < dimension; i++) peak = MAX(peak, fabsf(vector[i]));
    for (int i = 0; i < dimension; i++) {
        levels[i] = (int)(vector[i] / peak * (float)largest + ((float)largest + 0.5F)) - largest;
        squares += levels[i] * levels[i];
    }
    return 1 / sqrtf((float)squares);
}

void spkv_probe_set(probe *query, const float *vector, int dimension) {
    int levels[MAX_EMBEDDING];
    query->scale = quantise(vector, dimension, PROBE_MAX, levels);
    for (int i = 0; i < dimension; i++) query->bytes[i] = (uint8_t)(levels[i] + PROBE_ZERO);
}

bool spkv_vectors_reserve(vector_store *store) {
    vector_table *table = &store->table;
    size_t rows = ROUND_UP(table->count + 1, CHANNEL_STEP) - store->terms.size / sizeof(row_terms);
    bool ready = spkv_array_reserve(&store->packed, rows * table->dimension) &&
                 spkv_array_reserve(&store->terms, rows * sizeof(row_terms));
    if (ready) {
        spkv_array_append(&store->packed, NULL, rows * table->dimension);
        spkv_array_append(&store->terms, NULL, rows * sizeof(row_terms));
    }
    table->packed = store->packed.data;
    table->terms = store->terms.data;
    return ready;
}

void spkv_vectors_append(vector_store *store, const float *vector) {
    int levels[MAX_EMBEDDING], dimension = store->table.dimension, sum = 0;
    size_t row = store->table.count++;
    float scale = quantise(vector, dimension, ROW_MAX, levels);
    for (int i = 0; i < dimension; i++) {
        ((int8_t *)store->packed.data)[packed_index(row, i, dimension)] = (int8_t)levels[i];
        sum += levels[i];
    }
    ((row_terms *)store->terms.data)[row] = (row_terms){scale, (float)(sum * PROBE_ZERO)};
}

bool spkv_vectors_equal(const vector_table *a, const vector_table *b) {
    if (a->count != b->count || !a->count) return a->count == b->count;
    return a->packed == b->packed ||
           memcmp(a->packed, b->packed, ROUND_UP(a->count, CHANNEL_STEP) * a->dimension) == 0;
}

void spkv_vectors_free(vector_store *store) {
    spkv_free(store->packed.data);
    spkv_free(store->terms.data);
}

void spkv_cosines(const vector_table *table, const kernel_set *kernels, size_t first, size_t count,
                  const probe *query, float *cosines) {
    kernels->dot(table->packed + first * table->dimension, ROUND_UP(count, CHANNEL_STEP),
                 table->dimension, query->bytes, cosines);
    const row_terms *restrict terms = table->terms + first;
    float scale = query->scale;
    for (size_t i = 0; i < count; i++)
        cosines[i] = (cosines[i] - terms[i].offset) * terms[i].scale * scale;
}

cohort_statistics spkv_cohort_statistics(const vector_table *cohort, const kernel_set *kernels,
                                         const probe *query) {
    if (!cohort->count) return (cohort_statistics){0, 1};
    float cosines[MAX_COHORT], low = -2, high = 2;
    int count = (int)cohort->count, wanted = count / NEAREST_SHARE + 1;
    spkv_cosines(cohort, kernels, 0, cohort->count, query, cosines);
    /* Counting has no branches to mispredict, which makes this faster than a selection. */
    for (int step = 0; step < BISECTIONS; step++) {
        float middle = (low + high) / 2;
        int above = 0;
        for (int i = 0; i < count; i++) above += cosines[i] >= middle;
        if (above >= wanted) low = middle;
        else high = middle;
    }
    float nearest = 0, sum = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        float excess = MAX(cosines[i] - low, 0.0F);
        nearest += (float)(cosines[i] >= low);
        sum += excess;
        squares += excess * excess;
    }
    float mean = sum / nearest;
    return (cohort_statistics){low + mean, 1 / sqrtf(MAX(squares / nearest - mean * mean, 1e-4F))};
}
