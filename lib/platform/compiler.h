/* What the library asks of the compiler. Each extension has a stand-in in ISO C. */
#ifndef SPKV_PLATFORM_COMPILER_H
#define SPKV_PLATFORM_COMPILER_H

#include <stdint.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "saved arrays are used in place, which needs a little-endian CPU"
#endif

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(_M_FP_FAST) ||              \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "-ffast-math would remove libspkv's checks for NaN: add -fno-fast-math for its files"
#endif

#ifdef __GNUC__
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
#else
#define PRINTF_LIKE(text, first)
#define ALWAYS_INLINE static inline
#define ALLOW_UNUSED_PARAMETERS

typedef int16_t any_s16;
typedef float any_f32;

static inline void ignore_memory(void *memory) { (void)memory; }

static inline void keep_writes(void *memory) {
    void (*volatile unknown)(void *) = ignore_memory;
    unknown(memory);
}
#endif

#endif
