#include "model/wide_hash.h"

#include <string.h>

#include "base/container.h"

enum { STREAMS = 64 };

/* The 32-bit words are dealt to independent streams, whose multiplications overlap. */
uint64_t spkv_wide_hash(const void *data, size_t size) {
    const unsigned char *bytes = data;
    uint64_t streams[STREAMS];
    for (int s = 0; s < STREAMS; s++) streams[s] = 0xcbf29ce484222325U;
    for (size_t i = 0; i < size / 4; i++) {
        uint32_t word;
        memcpy(&word, bytes + 4 * i, sizeof word);
        streams[i % STREAMS] = (streams[i % STREAMS] ^ word) * 0x100000001b3U;
    }
    return spkv_hash(streams, sizeof streams);
}
