/* The option that chooses an instruction set. */
#ifndef SPKV_KERNELS_DISPATCH_H
#define SPKV_KERNELS_DISPATCH_H

#include "base/options.h"
#include "kernels/kernels.h"

#define KERNELS_OPTION CHOICE_OPTION("kernels", KERNELS_AUTO, KERNEL_CHOICES, "instruction set")
spkv_status spkv_choose_kernels(double choice, const kernel_set **kernels, spkv_error *error);

#endif
