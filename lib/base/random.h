/* Seeded pseudo-random numbers that are the same everywhere (SplitMix64). */
#ifndef SPKV_BASE_RANDOM_H
#define SPKV_BASE_RANDOM_H

#include <stdint.h>

static inline uint64_t next_random(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

static inline double random_between(uint64_t *state, double low, double high) {
    return low + (high - low) * (double)(next_random(state) >> 11) / 9007199254740992.0;
}

#endif
