/* Changing a model's graph in ways that get past its hashes. */
#ifndef TESTS_NETWORK_MUTATION_H
#define TESTS_NETWORK_MUTATION_H

#include <string.h>

#include "../../lib/base/random.h"
#include "../../lib/model/wide_hash.h"

/* Most of a model is weights, which may be anything. This finds a size, an index or a code, and
 * gives it a nearby value or another field's. */
static inline void mutate_a_field(unsigned char *data, size_t size, uint64_t *seed) {
    static const int32_t steps[] = {1, -1, 2, -2, 4, -4, 16, -16, 32, 4096, 65535};
    uint32_t fields[2] = {0};
    size_t place = 0;
    for (int found = 0, tries = 0; found < 2 && tries < 1000 && size >= 8; tries++) {
        place = next_random(seed) % (size / 4) * 4;
        memcpy(&fields[found], data + place, sizeof *fields);
        found += fields[found] <= 65536;
    }
    uint64_t choice = next_random(seed) % 16;
    uint32_t value = choice < 11    ? fields[1] + (uint32_t)steps[choice]
                     : choice == 11 ? 2 * fields[1]
                                    : fields[0];
    if (size >= 8) memcpy(data + place, &value, sizeof value);
}

/* For one of format 2 without calibrations, so that its identity ends 12 bytes before its end. */
static inline void repair_graph_model(unsigned char *data, size_t size) {
    if (size < 44) return;
    uint64_t length = size, fingerprint = spkv_wide_hash(data + 32, size - 44);
    memcpy(data + 16, &length, sizeof length);
    memcpy(data + 24, &fingerprint, sizeof fingerprint);
    uint64_t checksum = spkv_wide_hash(data, size - 8);
    memcpy(data + size - 8, &checksum, sizeof checksum);
}

#endif
