/* What this CPU can run. */
#ifndef SPKV_PLATFORM_CPU_H
#define SPKV_PLATFORM_CPU_H

#include <stdbool.h>

#ifdef __x86_64__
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
