#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "platform/compiler.h"

/* Stands just before each block. */
typedef struct {
    void *start;
    size_t size;
} block_header;

void *spkv_alloc(size_t count, size_t size) {
    if (size && count > SIZE_MAX / 4 / size) return NULL;
    char *start = calloc(1, count * size + sizeof(block_header) + ALIGNMENT - 1);
    if (!start) return NULL;
    char *memory = start + sizeof(block_header);
    memory += (ALIGNMENT - (uintptr_t)memory % ALIGNMENT) % ALIGNMENT;
    ((block_header *)memory)[-1] = (block_header){start, count * size};
    return memory;
}

void *spkv_duplicate(const void *data, size_t size) {
    void *copy = spkv_alloc(1, size);
    if (copy && size) memcpy(copy, data, size);
    return copy;
}

void spkv_wipe(void *memory, size_t size) {
    memset(memory, 0, size);
    keep_writes(memory);
}

void spkv_free(void *memory) {
    if (!memory) return;
    block_header header = ((block_header *)memory)[-1];
    spkv_wipe(memory, header.size);
    free(header.start);
}

bool spkv_array_reserve(growing_array *array, size_t size) {
    if (array->data && size <= array->capacity - array->size) return true;
    if (size > SIZE_MAX / 4) return false;
    size_t capacity = MAX(array->size + size, 2 * array->capacity);
    void *data = spkv_alloc(1, capacity);
    if (!data) return false;
    if (array->data) memcpy(data, array->data, array->size);
    spkv_free(array->data);
    array->data = data;
    array->capacity = capacity;
    return true;
}

void *spkv_array_append(growing_array *array, const void *data, size_t size) {
    if (!spkv_array_reserve(array, size)) return NULL;
    char *end = (char *)array->data + array->size;
    if (data) memcpy(end, data, size);
    array->size += size;
    return end;
}
