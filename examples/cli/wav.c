#include "wav.h"

#include <libavutil/intreadwrite.h>
#include <string.h>

enum { FILE_HEADER = 12, CHUNK_HEADER = 8, LARGEST_TAG = 1 << 24 };

typedef struct {
    char name[5];
    uint32_t size;
} chunk;

static bool read_chunk(source *from, int64_t offset, bool big_endian, chunk *found) {
    unsigned char bytes[CHUNK_HEADER];
    if (source_read(from, offset, bytes, sizeof bytes, sizeof bytes) < sizeof bytes) return false;
    *found = (chunk){.size = big_endian ? AV_RB32(bytes + 4) : AV_RL32(bytes + 4)};
    memcpy(found->name, bytes, 4);
    return true;
}

static int64_t after(int64_t offset, const chunk *passed) {
    return offset + CHUNK_HEADER + passed->size + passed->size % 2;
}

static bool has_name(const chunk *found) {
    return strspn(found->name,
                  "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_ ") == 4;
}

static bool is_wav(source *from, int64_t origin) { return source_has(from, origin + 8, "WAVE"); }

bool wav_find_data(source *from, int64_t origin, wav_data *data) {
    if (!is_wav(from, origin)) return false;
    data->big_endian = source_has(from, origin, "RIFX");
    uint64_t long_size = 0;
    chunk next;
    for (int64_t at = origin + FILE_HEADER;
         read_chunk(from, at, data->big_endian, &next) && *next.name; at = after(at, &next)) {
        /* RF64 has the size of its data here, after that of the file. */
        unsigned char sizes[16];
        if (strcmp(next.name, "ds64") == 0 &&
            source_read(from, at + CHUNK_HEADER, sizes, sizeof sizes, sizeof sizes) == sizeof sizes)
            long_size = MIN(AV_RL64(sizes + 8), (uint64_t)INT64_MAX / 2);
        if (strcmp(next.name, "data") != 0) continue;
        data->start = at + CHUNK_HEADER;
        data->end = data->start + (int64_t)(long_size ? long_size : next.size);
        return true;
    }
    return false;
}

/* Loud audio can spell a name, but hardly with a size that fits as well. */
static bool is_tag(source *from, int64_t offset, bool big_endian, chunk *found) {
    return read_chunk(from, offset, big_endian, found) && has_name(found) &&
           strcmp(found->name, "data") != 0 && found->size < LARGEST_TAG &&
           (from->is_pipe || offset + CHUNK_HEADER + found->size <= from->length);
}

/* Taggers that know nothing of WAV put these at the very end. */
static bool is_appended_tag(source *from, int64_t offset) {
    char byte;
    if (source_has(from, offset, "TAG")) return !source_read(from, offset + 128, &byte, 1, 1);
    return source_has(from, offset, "ID3\3") || source_has(from, offset, "ID3\4") ||
           source_has(from, offset, "APETAGEX");
}

wav_sequel wav_look_past(source *from, const wav_data *data, int64_t *offset) {
    chunk next;
    *offset = data->end;
    /* Not every writer pads audio of an odd size. */
    if ((data->end - data->start) % 2 && read_chunk(from, *offset, data->big_endian, &next) &&
        !has_name(&next))
        ++*offset;
    bool tagged = false;
    for (; !is_wav(from, *offset); *offset = after(*offset, &next), tagged = true) {
        if (!read_chunk(from, *offset, data->big_endian, &next) || is_appended_tag(from, *offset)) {
            bool overshot = tagged && *offset > from->length + 1 && from->length >= 0;
            return overshot ? WAV_UNKNOWN_BYTES : WAV_NOTHING;
        }
        if (!is_tag(from, *offset, data->big_endian, &next))
            return tagged ? WAV_UNKNOWN_BYTES : WAV_MORE_AUDIO;
    }
    return WAV_ANOTHER_FILE;
}
