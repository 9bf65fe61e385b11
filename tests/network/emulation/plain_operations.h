/* AVX-512's operations of platform/vector.h, lane by lane. Few test machines have those
 * instructions and qemu lacks them, but the kernels' tiles differ with 16 lanes. */
#ifndef TESTS_EMULATION_PLAIN_OPERATIONS_H
#define TESTS_EMULATION_PLAIN_OPERATIONS_H

/* Not inlined, which would take long to compile. */
#define PLAIN static __attribute__((noinline, unused))

PLAIN floats maximum(floats a, floats b) {
    for (int i = 0; i < LANES; i++) a[i] = MAX(a[i], b[i]);
    return a;
}

PLAIN floats minimum(floats a, floats b) {
    for (int i = 0; i < LANES; i++) a[i] = MIN(a[i], b[i]);
    return a;
}

PLAIN floats square_root(floats x) {
    for (int i = 0; i < LANES; i++) x[i] = sqrtf(x[i]);
    return x;
}

PLAIN ints load_bytes(const uint8_t *bytes) {
    ints values = {0};
    for (int i = 0; i < LANES; i++) values[i] = bytes[i];
    return values;
}

PLAIN ints load_signed_bytes(const int8_t *bytes) {
    return (load_bytes((const uint8_t *)bytes) ^ 128) - 128;
}

PLAIN void store_levels(uint8_t *bytes, const floats values[STEP_PARTS]) {
    for (int i = 0; i < LANES; i++) bytes[i] = (uint8_t)CLAMP(values[0][i], 0, ACTIVATION_MAX);
}

PLAIN ints add_products(ints sums, ints inputs, ints weights) {
    for (int shift = 0; shift < 32; shift += 8)
        sums += (inputs >> shift & 255) * (((weights >> shift & 255) ^ 128) - 128);
    return sums;
}

#endif
