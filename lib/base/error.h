/* Reporting failures to the caller. */
#ifndef SPKV_BASE_ERROR_H
#define SPKV_BASE_ERROR_H

#include "base/abi.h"
#include "platform/compiler.h"

PRINTF_LIKE(3, 4)
void spkv_error_set(spkv_error *error, spkv_status status, const char *format, ...);

/* A macro, so that compilers and analysers see which status comes back. */
#define FAIL(error, status, ...) (spkv_error_set(error, status, __VA_ARGS__), (spkv_status)(status))
#define FAIL_MEMORY(error) FAIL(error, SPKV_ERROR_MEMORY, "out of memory")

/* Checks an argument of a public call, and names it in the message. */
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return FAIL(error, SPKV_ERROR_ARGUMENT, "%s needs: %s", __func__, #condition);         \
    } while (0)

/* For the argument through which a call returns a handle. */
#define REQUIRE_OUTPUT(handle)                                                                     \
    do {                                                                                           \
        REQUIRE((handle) != NULL);                                                                 \
        *(handle) = NULL;                                                                          \
    } while (0)

#define REQUIRE_STRUCT(pointer) REQUIRE((pointer) != NULL && (pointer)->size >= FIRST_SIZE(pointer))

#define TRY(call)                                                                                  \
    do {                                                                                           \
        spkv_status try_status = (call);                                                           \
        if (try_status != SPKV_OK) return try_status;                                              \
    } while (0)

#endif
