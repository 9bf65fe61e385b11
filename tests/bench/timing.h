/* Clocks and counts for the benchmarks. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <malloc.h>
#include <time.h>

#include "support.h"

enum { RUNS = 7 };

/* In nanoseconds. */
static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* Prints the fastest_ of RUNS timings of the statement, divided by `units`. */
#define TIME(name, units, ...)                                                                     \
    do {                                                                                           \
        double fastest_ = INFINITY;                                                                \
        for (int run = 0; run < RUNS; run++) {                                                     \
            double began_ = now();                                                                 \
            __VA_ARGS__;                                                                           \
            fastest_ = fmin(fastest_, now() - began_);                                             \
        }                                                                                          \
        printf("%s\t%.1f\n", name, fastest_ / (double)(units));                                    \
    } while (0)

static inline size_t memory_in_use(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }

#endif
