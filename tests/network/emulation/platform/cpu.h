/* Stands in for the library's header, so that the emulated kernels are chosen. */
#ifndef TESTS_EMULATION_CPU_H
#define TESTS_EMULATION_CPU_H

#include <stdbool.h>

#define SPKV_KERNELS_X86

static inline bool cpu_has_avx2(void) { return false; }
static inline bool cpu_has_avx512(void) { return true; }

#endif
