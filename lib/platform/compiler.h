/* What the library asks of the compiler beyond ISO C. */
#ifndef SPKV_PLATFORM_COMPILER_H
#define SPKV_PLATFORM_COMPILER_H

#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "saved arrays are used in place, which needs a little-endian CPU"
#endif

#ifdef __MINGW32__
#define PRINTF_LIKE(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define ALLOW_UNUSED_PARAMETERS _Pragma("GCC diagnostic ignored \"-Wunused-parameter\"")

/* For a caller's samples, which can lie at any address. */
typedef int16_t any_s16 __attribute__((aligned(1), may_alias));
typedef float any_f32 __attribute__((aligned(1), may_alias));

/* Makes the optimiser assume that what was written to `memory` is read. */
static inline void keep_writes(void *memory) { __asm__ volatile("" : : "r"(memory) : "memory"); }

#endif
