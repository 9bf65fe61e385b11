/* The versioned, checksummed envelope of everything that is saved. See docs/formats.md. */
#ifndef SPKV_BASE_CONTAINER_H
#define SPKV_BASE_CONTAINER_H

#include "base/error.h"
#include "base/memory.h"

enum { CONTAINER_HEADER = 24, CONTAINER_TRAILER = 8, MAX_NAME = 63 };

struct spkv_bytes {
    void *data;
    size_t size;
};

typedef struct {
    char tag[5];
    const char *noun;
    uint32_t version;
    uint64_t max_size;
} container_kind;

/* 64-bit FNV-1a. */
uint64_t spkv_hash(const void *data, size_t size);

/* As the container states it. */
static inline int64_t container_checksum(const void *data, size_t size) {
    int64_t checksum;
    memcpy(&checksum, (const char *)data + size - CONTAINER_TRAILER, sizeof checksum);
    return checksum;
}

/* A failure sticks, so a caller checks once, at the end. Fields are padded to 4 bytes. */
typedef struct {
    growing_array bytes;
    bool failed;
} container_writer;

container_writer spkv_write_begin(const container_kind *kind);
void spkv_write(container_writer *writer, const void *data, size_t size);
void spkv_write_u32(container_writer *writer, uint32_t value);
void spkv_write_f32(container_writer *writer, float value);
/* A size, then the bytes. */
void spkv_write_block(container_writer *writer, const void *data, size_t size);
void spkv_write_text(container_writer *writer, const char *text);
void spkv_write_align(container_writer *writer, size_t alignment);
/* Frees the writer, whatever comes of it. */
spkv_status spkv_write_end(container_writer *writer, spkv_bytes **bytes, spkv_error *error);

/* After a failure, reads yield zeros, NULL or "". */
typedef struct {
    const container_kind *kind;
    const unsigned char *data;
    size_t position;
    size_t end;
    const char *fault;
    uint32_t version; /* the data's own */
} container_reader;

/* Checks everything but the fields. Built-in data can be `trusted`, to skip the checksum. */
spkv_status spkv_read_begin(container_reader *reader, const container_kind *kind, const void *data,
                            uint64_t size, bool trusted, spkv_error *error);
/* Records the first `fault` for which `condition` fails. True while there has been none. */
bool spkv_read_expect(container_reader *reader, bool condition, const char *fault);
/* These point into the data. Floats must be finite, and need the data to be aligned. */
const void *spkv_read(container_reader *reader, uint64_t size);
const float *spkv_read_floats(container_reader *reader, uint64_t count);
const void *spkv_read_block(container_reader *reader, size_t *size);
const char *spkv_read_text(container_reader *reader, size_t max_length);
void spkv_read_into(container_reader *reader, void *value, size_t size);
uint32_t spkv_read_u32(container_reader *reader, uint32_t minimum, uint32_t maximum);
float spkv_read_f32(container_reader *reader, float minimum, float maximum);
void spkv_read_align(container_reader *reader, size_t alignment);
spkv_status spkv_read_end(container_reader *reader, spkv_error *error);

bool spkv_all_finite(const float *values, size_t count);

#endif
