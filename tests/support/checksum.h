/* Making changed bytes pass the format's checksum, as docs/formats.md describes it. */
#ifndef TESTS_CHECKSUM_H
#define TESTS_CHECKSUM_H

#include <stdint.h>
#include <string.h>

static inline uint64_t fnv1a(const unsigned char *data, size_t size) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++) hash = (hash ^ data[i]) * 0x100000001b3U;
    return hash;
}

static inline void repair_container(unsigned char *data, size_t size) {
    if (size < 32) return;
    uint64_t length = size;
    memcpy(data + 16, &length, sizeof length);
    uint64_t checksum = fnv1a(data, size - 8);
    memcpy(data + size - 8, &checksum, sizeof checksum);
}

/* For a model that brings no calibrations, so that its identity ends 12 bytes before its end. */
static inline void repair_model(unsigned char *data, size_t size) {
    if (size < 44) return;
    uint64_t fingerprint = fnv1a(data + 32, size - 44);
    memcpy(data + 24, &fingerprint, sizeof fingerprint);
    repair_container(data, size);
}

#endif
