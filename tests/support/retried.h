/* Failing each allocation of a call in turn. */
#ifndef TESTS_RETRIED_H
#define TESTS_RETRIED_H

#include "support.h"

static long calls_to_failure = -1, failures;
/* Whether the call may get by without an allocation. */
static bool may_get_by;

/* For the allocator to ask. */
static inline bool allocation_fails(void) {
    return calls_to_failure >= 0 && calls_to_failure-- == 0;
}

/* Each failure must be reported, and must leave the handles as they were, for the next try. */
#define RETRIED(function, ...)                                                                     \
    for (long n = 0;; n++, failures++) {                                                           \
        calls_to_failure = n;                                                                      \
        spkv_status status = function(__VA_ARGS__, &test_error);                                   \
        bool struck = calls_to_failure < 0 && !(may_get_by && status == SPKV_OK);                  \
        calls_to_failure = -1;                                                                     \
        check_status(status, struck ? SPKV_ERROR_MEMORY : SPKV_OK, __FILE__, __LINE__);            \
        if (!struck) break;                                                                        \
    }

#endif
