/* Which vector kernels a build has, and which of them this CPU can run. */
#ifndef SPKV_PLATFORM_CPU_H
#define SPKV_PLATFORM_CPU_H

#include <stdbool.h>

/* On Windows, GCC does not align the stack for wide vectors, unless its assembler is told to. */
#if defined(_WIN64) && defined(__x86_64__) && !defined(__clang__) &&                               \
    !defined(SPKV_UNALIGNED_VECTOR_MOVES)
#define SPKV_PORTABLE_ONLY 1
#endif

#if defined(SPKV_PORTABLE_ONLY) || !defined(__GNUC__)
#define VECTOR_SETS 0
#elif defined(__x86_64__)
#define SPKV_KERNELS_X86
#define VECTOR_SETS 2
#elif defined(__aarch64__)
#define SPKV_KERNELS_NEON
#define VECTOR_SETS 2
#elif defined(__wasm_simd128__)
#define SPKV_KERNELS_WASM
#define VECTOR_SETS 1
#else
#define VECTOR_SETS 0
#endif

#ifdef SPKV_KERNELS_X86
static inline bool cpu_has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

static inline bool cpu_has_avx512(void) {
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vnni");
}
#endif

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>

static inline bool cpu_has_neon_dot(void) { return getauxval(AT_HWCAP) & HWCAP_ASIMDDP; }
#elif defined(__ARM_FEATURE_DOTPROD)
static inline bool cpu_has_neon_dot(void) { return true; }
#else
static inline bool cpu_has_neon_dot(void) { return false; }
#endif

#endif
