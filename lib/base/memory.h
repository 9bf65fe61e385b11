/* Checked, aligned memory that is wiped when it is freed. */
#ifndef SPKV_BASE_MEMORY_H
#define SPKV_BASE_MEMORY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)
#define ROUND_UP(value, step) (((value) + (step)-1) / (step) * (step))

enum { ALIGNMENT = 64 };

/* Zeros, aligned for any vector. NULL if memory is short or the size overflows. */
void *spkv_alloc(size_t count, size_t size);
void *spkv_duplicate(const void *data, size_t size);
void spkv_free(void *memory);
void spkv_wipe(void *memory, size_t size);

/* An array that grows by doubling. It starts as zeros. */
typedef struct {
    void *data;
    size_t size; /* in bytes, as is capacity */
    size_t capacity;
} growing_array;

/* After true, appending `size` bytes cannot fail. */
bool spkv_array_reserve(growing_array *array, size_t size);
/* Appends a copy of `data`, or zeros if it is NULL. Returns where they are, or NULL. */
void *spkv_array_append(growing_array *array, const void *data, size_t size);

/* Counts the holders of a shared handle beyond the first, so that it starts as zeros. */
typedef atomic_size_t holder_count;

static inline void add_holder(const holder_count *count) {
    atomic_fetch_add((holder_count *)count, 1);
}

/* True for the last holder, who frees the handle. */
static inline bool drop_holder(holder_count *count) { return atomic_fetch_sub(count, 1) == 0; }

#endif
