/* Which of a protocol's speakers take which part. */
#ifndef SPKV_TRAINING_CASTING_H
#define SPKV_TRAINING_CASTING_H

#include "base/error.h"
#include "base/memory.h"

enum { MOST_TAKES = 5, MOST_TESTS = 6 };

typedef struct {
    const char *name;
    uint32_t population;
    size_t place, population_size; /* among its speakers who are tried */
    size_t takes, tests;
    uint64_t clips[MOST_TAKES + MOST_TESTS]; /* the takes, then the tests */
} actor;

typedef struct {
    actor *actors; /* those who are tried, by population, and then the cohort */
    size_t tried, cohort;
} cast;

/* With `needs_cohort`, and no clips marked for one, speakers are spared for it. The caller frees
 * `actors`. */
spkv_status spkv_cast(const spkv_protocol *protocol, bool needs_cohort, cast *chosen,
                      spkv_error *error);

#endif
