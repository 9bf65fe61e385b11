/* Made-up voiceprints of the default strategy, for tests and benchmarks that need many. */
#ifndef TESTS_SYNTHETIC_H
#define TESTS_SYNTHETIC_H

#include <spkv.h>
#include <stdlib.h>

#include "checksum.h"

enum { SYNTHETIC_VALUES = 160, SYNTHETIC_BYTES = 2 * SYNTHETIC_VALUES };

/* Gives the saved form of a real, unadapted voiceprint a random vector, which ends before its
 * "adapted" flag and its checksum, and loads it. */
static inline spkv_voiceprint *synthetic_voiceprint(unsigned char *data, size_t size,
                                                    uint64_t number) {
    unsigned char *vector = data + size - 12 - SYNTHETIC_BYTES;
    uint64_t state = number * 0x9e3779b97f4a7c15U + 1;
    for (int i = 0; i < SYNTHETIC_BYTES; i++) {
        state = (state ^ state >> 29) * 6364136223846793005U + 1442695040888963407U;
        vector[i] = (unsigned char)(state >> 56);
    }
    repair_container(data, size);
    spkv_voiceprint *voiceprint;
    if (spkv_voiceprint_from_bytes(data, size, &voiceprint, NULL) != SPKV_OK) abort();
    return voiceprint;
}

#endif
