/* Cosines between embeddings in 8 bits, and their normalisation against a cohort. */
#ifndef SPKV_SCORING_COSINES_H
#define SPKV_SCORING_COSINES_H

#include "base/memory.h"
#include "network/network.h"

enum { MAX_COHORT = 4096 };

/* What turns a packed row's product with a probe into a cosine. */
typedef struct {
    float scale, offset;
} row_terms;

/* Room is kept for whole blocks of CHANNEL_STEP rows. */
typedef struct {
    int dimension;
    size_t count;
    const int8_t *packed;
    const row_terms *terms;
} vector_table;

/* A table's memory, while it grows. Starts as zeros, but for the dimension. */
typedef struct {
    vector_table table;
    growing_array packed, terms;
} vector_store;

typedef struct {
    uint8_t bytes[MAX_EMBEDDING];
    float scale;
} probe;

/* How one vector's nearest cohort cosines are spread. */
typedef struct {
    float mean, precision;
} cohort_statistics;

float spkv_length(const float *vector, uint32_t dimension);
/* `dimension` is a multiple of 4. */
float spkv_dot(const float *a, const float *b, int dimension);
/* False if the vector has no length or is not finite. The calls below take unit vectors. */
bool spkv_normalise(float *vector, int dimension);
void spkv_probe_set(probe *query, const float *vector, int dimension);
/* After true, one append cannot fail. */
bool spkv_vectors_reserve(vector_store *store);
void spkv_vectors_append(vector_store *store, const float *vector);
bool spkv_vectors_equal(const vector_table *a, const vector_table *b);
void spkv_vectors_free(vector_store *store);
/* `first` is a multiple of CHANNEL_STEP, and `cosines` has room up to the next one. */
void spkv_cosines(const vector_table *table, const kernel_set *kernels, size_t first, size_t count,
                  const probe *query, float *cosines);
/* With an empty cohort, a spread that leaves cosines as they are. */
cohort_statistics spkv_cohort_statistics(const vector_table *cohort, const kernel_set *kernels,
                                         const probe *query);

/* Adaptive symmetric normalisation. */
static inline float as_norm(float cosine, cohort_statistics a, cohort_statistics b) {
    return 0.5F * ((cosine - a.mean) * a.precision + (cosine - b.mean) * b.precision);
}

#endif
