#include "kernels/dispatch.h"

#include "platform/cpu.h"

const kernel_set *spkv_kernels(int choice) {
    bool any = choice == KERNELS_AUTO;
#ifdef SPKV_KERNELS_X86
    if (cpu_has_avx512() && (any || choice == KERNELS_AVX512)) return &spkv_kernels_avx512;
    if (cpu_has_avx2() && (any || choice == KERNELS_AVX2)) return &spkv_kernels_avx2;
#endif
#ifdef SPKV_KERNELS_NEON
    if (cpu_has_neon_dot() && (any || choice == KERNELS_NEON_DOT)) return &spkv_kernels_neon_dot;
    if (any || choice == KERNELS_NEON) return &spkv_kernels_neon;
#endif
#ifdef SPKV_KERNELS_WASM
    if (any || choice == KERNELS_WASM) return &spkv_kernels_wasm;
#endif
    return any || choice == KERNELS_PORTABLE ? &spkv_kernels_portable : NULL;
}

const char *spkv_kernels_name(void) { return spkv_kernels(KERNELS_AUTO)->name; }

spkv_status spkv_choose_kernels(double choice, const kernel_set **kernels, spkv_error *error) {
    *kernels = spkv_kernels((int)choice);
    if (*kernels) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_UNSUPPORTED, "option 'kernels': this CPU cannot run those");
}
