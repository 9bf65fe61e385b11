#include <spkv.h>

#include "kernels/kernels.h"

const kernel_set *spkv_kernels(int choice) {
    bool any = choice == KERNELS_AUTO;
#ifdef SPKV_KERNELS_X86
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
                  __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vnni");
    if (avx512 && (any || choice == KERNELS_AVX512)) return &spkv_kernels_avx512;
    if (avx2 && (any || choice == KERNELS_AVX2)) return &spkv_kernels_avx2;
#endif
#ifdef SPKV_KERNELS_NEON
    if (any || choice == KERNELS_NEON) return &spkv_kernels_neon;
#endif
    return any || choice == KERNELS_PORTABLE ? &spkv_kernels_portable : NULL;
}

const char *spkv_kernels_name(void) { return spkv_kernels(KERNELS_AUTO)->name; }
