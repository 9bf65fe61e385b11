#include "base/container.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    char magic[4];
    char tag[4];
    uint32_t version;
    uint32_t reserved;
    uint64_t size;
} container_header;

uint64_t spkv_hash(const void *data, size_t size) {
    const unsigned char *bytes = data;
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++) hash = (hash ^ bytes[i]) * 0x100000001b3U;
    return hash;
}

bool spkv_all_finite(const float *values, size_t count) {
    int bad = 0;
    for (size_t i = 0; i < count; i++) bad |= !(fabsf(values[i]) < INFINITY);
    return !bad;
}

const void *spkv_bytes_data(const spkv_bytes *bytes) { return bytes ? bytes->data : NULL; }

uint64_t spkv_bytes_size(const spkv_bytes *bytes) { return bytes ? bytes->size : 0; }

void spkv_bytes_free(spkv_bytes *bytes) {
    if (bytes) spkv_free(bytes->data);
    spkv_free(bytes);
}

/* Takes over `data`, which is NULL if it could not be allocated. */
static spkv_status wrap_bytes(void *data, size_t size, spkv_bytes **bytes, spkv_error *error) {
    *bytes = data ? spkv_duplicate(&(spkv_bytes){data, size}, sizeof **bytes) : NULL;
    if (*bytes) return SPKV_OK;
    spkv_free(data);
    return FAIL_MEMORY(error);
}

spkv_status spkv_bytes_create(const void *data, uint64_t size, spkv_bytes **bytes,
                              spkv_error *error) {
    REQUIRE_OUTPUT(bytes);
    REQUIRE(data != NULL && size < SIZE_MAX);
    return wrap_bytes(spkv_duplicate(data, (size_t)size), (size_t)size, bytes, error);
}

container_writer spkv_write_begin(const container_kind *kind) {
    container_writer writer = {0};
    container_header header = {.magic = {'S', 'P', 'K', 'V'}, .version = kind->version};
    memcpy(header.tag, kind->tag, sizeof header.tag);
    spkv_write(&writer, &header, sizeof header);
    return writer;
}

void spkv_write(container_writer *writer, const void *data, size_t size) {
    writer->failed = writer->failed || !spkv_array_append(&writer->bytes, data, size) ||
                     !spkv_array_append(&writer->bytes, NULL, ROUND_UP(size, 4) - size);
}

void spkv_write_u32(container_writer *writer, uint32_t value) {
    spkv_write(writer, &value, sizeof value);
}

void spkv_write_f32(container_writer *writer, float value) {
    spkv_write(writer, &value, sizeof value);
}

void spkv_write_block(container_writer *writer, const void *data, size_t size) {
    spkv_write_u32(writer, (uint32_t)size);
    spkv_write(writer, data, size);
}

void spkv_write_text(container_writer *writer, const char *text) {
    spkv_write_block(writer, text, strlen(text) + 1);
}

void spkv_write_align(container_writer *writer, size_t alignment) {
    spkv_write(writer, NULL, ROUND_UP(writer->bytes.size, alignment) - writer->bytes.size);
}

spkv_status spkv_write_end(container_writer *writer, spkv_bytes **bytes, spkv_error *error) {
    spkv_write(writer, NULL, CONTAINER_TRAILER);
    char *data = writer->bytes.data;
    size_t size = writer->bytes.size;
    if (writer->failed) {
        spkv_free(data);
        return FAIL_MEMORY(error);
    }
    ((container_header *)data)->size = size;
    uint64_t checksum = spkv_hash(data, size - CONTAINER_TRAILER);
    memcpy(data + size - CONTAINER_TRAILER, &checksum, sizeof checksum);
    return wrap_bytes(data, size, bytes, error);
}

spkv_status spkv_read_begin(container_reader *reader, const container_kind *kind, const void *data,
                            uint64_t size, bool trusted, spkv_error *error) {
    const char *noun = kind->noun;
    if (size > kind->max_size)
        return FAIL(error, SPKV_ERROR_LIMIT,
                    "%" PRIu64 " bytes is past the limit of %" PRIu64 " for a %s", size,
                    kind->max_size, noun);
    container_header header = {0};
    if (size >= CONTAINER_HEADER + CONTAINER_TRAILER) memcpy(&header, data, sizeof header);
    if (memcmp(header.magic, "SPKV", 4) != 0 || memcmp(header.tag, kind->tag, 4) != 0)
        return FAIL(error, SPKV_ERROR_DAMAGED, "not a libspkv %s", noun);
    if (header.version > kind->version)
        return FAIL(error, SPKV_ERROR_NEWER_FORMAT,
                    "the %s has format %" PRIu32 ", and this release reads up to %" PRIu32, noun,
                    header.version, kind->version);
    if (header.size != size)
        return FAIL(error, SPKV_ERROR_DAMAGED,
                    "the %s is damaged: it has %" PRIu64 " bytes where its header says %" PRIu64,
                    noun, size, header.size);
    *reader = (container_reader){kind, data,          CONTAINER_HEADER, size - CONTAINER_TRAILER,
                                 NULL, header.version};
    uint64_t checksum;
    memcpy(&checksum, reader->data + reader->end, sizeof checksum);
    if (!trusted && checksum != spkv_hash(data, reader->end))
        return FAIL(error, SPKV_ERROR_DAMAGED, "the %s is damaged: wrong checksum", noun);
    return SPKV_OK;
}

bool spkv_read_expect(container_reader *reader, bool condition, const char *fault) {
    if (!condition && !reader->fault) reader->fault = fault;
    return !reader->fault;
}

const void *spkv_read(container_reader *reader, uint64_t size) {
    size_t left = (reader->end - reader->position) / 4 * 4;
    if (!spkv_read_expect(reader, size <= left, "a field runs past the end")) return NULL;
    const void *field = reader->data + reader->position;
    reader->position += ROUND_UP((size_t)size, 4);
    return field;
}

const float *spkv_read_floats(container_reader *reader, uint64_t count) {
    const float *values = spkv_read(reader, count * sizeof *values);
    bool finite = values && spkv_all_finite(values, (size_t)count);
    return spkv_read_expect(reader, finite, "a number is not finite") ? values : NULL;
}

void spkv_read_into(container_reader *reader, void *value, size_t size) {
    const void *field = spkv_read(reader, size);
    if (field) memcpy(value, field, size);
    else memset(value, 0, size);
}

uint32_t spkv_read_u32(container_reader *reader, uint32_t minimum, uint32_t maximum) {
    uint32_t value;
    spkv_read_into(reader, &value, sizeof value);
    bool in_range = value >= minimum && value <= maximum;
    return spkv_read_expect(reader, in_range, "a size is out of range") ? value : minimum;
}

float spkv_read_f32(container_reader *reader, float minimum, float maximum) {
    float value;
    spkv_read_into(reader, &value, sizeof value);
    bool in_range = value >= minimum && value <= maximum;
    return spkv_read_expect(reader, in_range, "a number is out of range") ? value : minimum;
}

const void *spkv_read_block(container_reader *reader, size_t *size) {
    *size = spkv_read_u32(reader, 0, UINT32_MAX);
    const void *block = spkv_read(reader, *size);
    if (!block) *size = 0;
    return block;
}

const char *spkv_read_text(container_reader *reader, size_t max_length) {
    size_t size;
    const char *text = spkv_read_block(reader, &size);
    bool whole = size >= 2 && size <= max_length + 1 && memchr(text, 0, size) == text + size - 1;
    return spkv_read_expect(reader, whole, "a name is malformed") ? text : "";
}

void spkv_read_align(container_reader *reader, size_t alignment) {
    spkv_read(reader, ROUND_UP(reader->position, alignment) - reader->position);
}

spkv_status spkv_read_end(container_reader *reader, spkv_error *error) {
    if (spkv_read_expect(reader, reader->position == reader->end, "bytes are left over"))
        return SPKV_OK;
    return FAIL(error, SPKV_ERROR_DAMAGED, "the %s is damaged: %s", reader->kind->noun,
                reader->fault);
}
