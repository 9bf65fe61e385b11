/* The vector types, and the few operations that differ between instruction sets. */
#ifndef SPKV_PLATFORM_VECTOR_H
#define SPKV_PLATFORM_VECTOR_H

/* First, since GCC cannot inline a system header's function that has other extensions. */
#if defined(__aarch64__) && SPKV_VECTOR_SET == 2 && !defined(__ARM_FEATURE_DOTPROD) &&             \
    !defined(__clang__)
#pragma GCC target("arch=armv8.2-a+dotprod")
#endif

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/kernels.h"
#include "platform/compiler.h"
#include "platform/cpu.h"

/* A loop whose count is a constant once it is inlined, so that its arrays stay in registers. */
#ifdef __clang__
/* Given a number, Clang unrolls before it inlines, and the arrays stay in memory. */
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif
/* NOLINTBEGIN(bugprone-macro-parentheses): `index` is declared here */
#define UNROLLED(index, count) UNROLL for (int index = 0; index < (count); index++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The build numbers the set, from 1 to VECTOR_SETS. The compiler's macros cannot choose it, since
 * a caller's -march may turn on more. Each function names its instructions, so no flag has to. */
#if defined(SPKV_KERNELS_X86) && SPKV_VECTOR_SET == 2
#include <immintrin.h>
#define TARGET __attribute__((target("avx512bw,avx512vl,avx512dq,avx512vnni,fma")))
#define KERNEL(name) spkv_##name##_avx512
#define KERNEL_SET_NAME "avx512"
#define LANES 16
#define ACCUMULATORS 24
#define EACH_LANE(f, s)                                                                            \
    f(0, s), f(1, s), f(2, s), f(3, s), f(4, s), f(5, s), f(6, s), f(7, s), f(8, s), f(9, s),      \
        f(10, s), f(11, s), f(12, s), f(13, s), f(14, s), f(15, s)
#elif defined(SPKV_KERNELS_X86)
#include <immintrin.h>
#define TARGET __attribute__((target("avx2,fma")))
#define KERNEL(name) spkv_##name##_avx2
#define KERNEL_SET_NAME "avx2"
#define LANES 8
#define ACCUMULATORS 8
#define EACH_LANE(f, s) f(0, s), f(1, s), f(2, s), f(3, s), f(4, s), f(5, s), f(6, s), f(7, s)
#elif defined(SPKV_KERNELS_WASM)
#include <wasm_simd128.h>
#define TARGET
#define KERNEL(name) spkv_##name##_wasm
#define KERNEL_SET_NAME "wasm"
#define LANES 4
#define ACCUMULATORS 8
#define EACH_LANE(f, s) f(0, s), f(1, s), f(2, s), f(3, s)
#else
#include <arm_neon.h>
#if SPKV_VECTOR_SET == 2 && defined(__clang__)
#define TARGET __attribute__((target("dotprod")))
#else
#define TARGET
#endif
#if SPKV_VECTOR_SET == 2
#define KERNEL(name) spkv_##name##_neon_dot
#define KERNEL_SET_NAME "neon-dot"
#else
#define KERNEL(name) spkv_##name##_neon
#define KERNEL_SET_NAME "neon"
#endif
#define LANES 4
#define ACCUMULATORS 16
#define EACH_LANE(f, s) f(0, s), f(1, s), f(2, s), f(3, s)
#endif

#ifdef SPKV_VECTOR_OPERATIONS
#undef TARGET
#define TARGET
#endif
#define INLINE ALWAYS_INLINE TARGET

typedef float floats __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t ints __attribute__((vector_size(4 * LANES), aligned(1), may_alias));

#define AT(pointer) (*(floats *)(pointer))

enum { STEP_PARTS = CHANNEL_STEP / LANES };

#ifdef SPKV_VECTOR_OPERATIONS
#include SPKV_VECTOR_OPERATIONS /* a test's own */
#elif LANES == 16
INLINE floats maximum(floats a, floats b) { return _mm512_max_ps(a, b); }
INLINE floats minimum(floats a, floats b) { return _mm512_min_ps(a, b); }
INLINE floats square_root(floats x) { return _mm512_sqrt_ps(x); }
INLINE ints load_bytes(const uint8_t *bytes) {
    return (ints)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)bytes));
}
INLINE ints load_signed_bytes(const int8_t *bytes) {
    return (ints)_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)bytes));
}
/* CHANNEL_STEP values, rounded down and held to 7 bits. */
INLINE void store_levels(uint8_t *bytes, const floats values[STEP_PARTS]) {
    floats held = minimum(maximum(values[0], (floats){0}), (floats){0} + ACTIVATION_MAX);
    _mm_storeu_si128((__m128i *)bytes, _mm512_cvtepi32_epi8(_mm512_cvttps_epi32(held)));
}
/* Each lane gains the product of four unsigned 7-bit inputs with four signed weights. */
INLINE ints add_products(ints sums, ints inputs, ints weights) {
    /* With the intrinsic, GCC copies each sum to another register and back. */
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(inputs), "v"(weights));
    return sums;
}
#elif LANES == 8
INLINE floats maximum(floats a, floats b) { return _mm256_max_ps(a, b); }
INLINE floats minimum(floats a, floats b) { return _mm256_min_ps(a, b); }
INLINE floats square_root(floats x) { return _mm256_sqrt_ps(x); }
INLINE ints load_bytes(const uint8_t *bytes) {
    return (ints)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)bytes));
}
INLINE ints load_signed_bytes(const int8_t *bytes) {
    return (ints)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)bytes));
}
INLINE void store_levels(uint8_t *bytes, const floats values[STEP_PARTS]) {
    floats top = (floats){0} + ACTIVATION_MAX;
    __m256i words = _mm256_packs_epi32(_mm256_cvttps_epi32(minimum(values[0], top)),
                                       _mm256_cvttps_epi32(minimum(values[1], top)));
    __m128i mixed =
        _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    _mm_storeu_si128((__m128i *)bytes, _mm_shuffle_epi32(mixed, _MM_SHUFFLE(3, 1, 2, 0)));
}
/* Without a dot product, widening a sum takes a multiplication of its own. So where the weights
 * allow it, each lane gathers two 16-bit sums, and is widened only now and then. */
#define HAS_NARROW_SUMS
INLINE ints narrow_products(ints inputs, ints weights) {
    return (ints)_mm256_maddubs_epi16((__m256i)inputs, (__m256i)weights);
}
INLINE ints add_narrow(ints sums, ints products) {
    sums = (ints)_mm256_add_epi16((__m256i)sums, (__m256i)products);
    /* Or GCC makes all the products first, and runs out of registers. */
    __asm__("" : "+x"(sums));
    return sums;
}
INLINE ints widen(ints sums) {
    return (ints)_mm256_madd_epi16((__m256i)sums, _mm256_set1_epi16(1));
}
INLINE ints add_products(ints sums, ints inputs, ints weights) {
    return sums + widen(narrow_products(inputs, weights));
}
#elif defined(SPKV_KERNELS_WASM)
/* The "pseudo" forms are one instruction on x86. */
INLINE floats maximum(floats a, floats b) { return (floats)wasm_f32x4_pmax((v128_t)b, (v128_t)a); }
INLINE floats minimum(floats a, floats b) { return (floats)wasm_f32x4_pmin((v128_t)b, (v128_t)a); }
INLINE floats square_root(floats x) { return (floats)wasm_f32x4_sqrt((v128_t)x); }
INLINE ints load_bytes(const uint8_t *bytes) {
    return wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(wasm_v128_load32_zero(bytes)));
}
INLINE ints load_signed_bytes(const int8_t *bytes) {
    return wasm_i32x4_extend_low_i16x8(wasm_i16x8_extend_low_i8x16(wasm_v128_load32_zero(bytes)));
}
INLINE void store_levels(uint8_t *bytes, const floats values[STEP_PARTS]) {
    v128_t levels[STEP_PARTS];
    UNROLLED (v, STEP_PARTS) levels[v] = wasm_i32x4_trunc_sat_f32x4((v128_t)values[v]);
    v128_t low = wasm_i16x8_narrow_i32x4(levels[0], levels[1]);
    v128_t high = wasm_i16x8_narrow_i32x4(levels[2], levels[3]);
    wasm_v128_store(bytes, wasm_i8x16_max(wasm_i8x16_narrow_i16x8(low, high), wasm_i8x16_splat(0)));
}
/* There is no product of bytes, so the even ones and the odd ones are each widened in place. For
 * weights, that can be done once for many products. */
#define HAS_WIDE_WEIGHTS
typedef struct {
    v128_t even, odd;
} wide_weights;
INLINE wide_weights widen_weights(ints weights) {
    return (wide_weights){wasm_i16x8_shr(wasm_i16x8_shl(weights, 8), 8),
                          wasm_i16x8_shr(weights, 8)};
}
INLINE ints wide_products(ints inputs, wide_weights weights) {
    return wasm_i32x4_dot_i16x8(inputs & 0x00ff00ff, weights.even) +
           wasm_i32x4_dot_i16x8(wasm_u16x8_shr(inputs, 8), weights.odd);
}
INLINE ints add_products(ints sums, ints inputs, ints weights) {
    return sums + wide_products(inputs, widen_weights(weights));
}
#else
INLINE floats maximum(floats a, floats b) { return vmaxq_f32(a, b); }
INLINE floats minimum(floats a, floats b) { return vminq_f32(a, b); }
INLINE floats square_root(floats x) { return vsqrtq_f32(x); }
INLINE ints load_bytes(const uint8_t *bytes) {
    return (ints){bytes[0], bytes[1], bytes[2], bytes[3]};
}
INLINE ints load_signed_bytes(const int8_t *bytes) {
    int32_t word;
    memcpy(&word, bytes, sizeof word);
    return vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_s32(vdup_n_s32(word)))));
}
INLINE void store_levels(uint8_t *bytes, const floats values[STEP_PARTS]) {
    int16x8_t low = vqmovn_high_s32(vqmovn_s32(vcvtq_s32_f32(values[0])), vcvtq_s32_f32(values[1]));
    int16x8_t high =
        vqmovn_high_s32(vqmovn_s32(vcvtq_s32_f32(values[2])), vcvtq_s32_f32(values[3]));
    vst1q_s8((int8_t *)bytes, vmaxq_s8(vqmovn_high_s16(vqmovn_s16(low), high), vdupq_n_s8(0)));
}
INLINE ints add_products(ints sums, ints inputs, ints weights) {
    int8x16_t x = (int8x16_t)inputs, w = (int8x16_t)weights;
#if SPKV_VECTOR_SET == 2 && defined(__clang__) && !defined(__ARM_FEATURE_DOTPROD)
    /* Before release 16, Clang declares the intrinsic only if a flag asks for it. */
    __asm__("sdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(x), "w"(w));
    return sums;
#elif SPKV_VECTOR_SET == 2
    return vdotq_s32(sums, x, w);
#else
    int16x8_t pairs = vpaddq_s16(vmull_s8(vget_low_s8(x), vget_low_s8(w)), vmull_high_s8(x, w));
    return vpadalq_s16(sums, pairs);
#endif
}
#endif

#define SAME_LANE(lane, value) value
INLINE floats splat(float value) { return (floats){EACH_LANE(SAME_LANE, value)}; }
INLINE floats to_floats(ints values) { return __builtin_convertvector(values, floats); }

/* The address may lie past any array. */
INLINE void prefetch(const void *from, size_t ahead) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    __builtin_prefetch((const void *)((uintptr_t)from + ahead));
}

INLINE ints splat_four_bytes(const uint8_t *bytes) {
    int32_t word;
    memcpy(&word, bytes, sizeof word);
    return (ints){EACH_LANE(SAME_LANE, word)};
}

/* 2^x for x up to 127, to 4e-6. Stops at 2^-60, which keeps later products normal. */
INLINE floats power_of_two(floats x) {
    const float rounder =
        12582912.0F; /* 1.5 x 2^23: adding it leaves the integer in the low bits */
    x = maximum(x, splat(-60));
    floats shifted = x + rounder, f = x - (shifted - rounder);
    floats p = (((0.0095828F * f + 0.0559064F) * f + 0.2402410F) * f + 0.6931242F) * f + 1;
    typedef uint32_t words __attribute__((vector_size(4 * LANES)));
    return (floats)((words)p + ((words)shifted << 23));
}

/* By the series of atanh, with the mantissa brought between sqrt(1/2) and sqrt(2). */
INLINE floats natural_log(floats x) {
    ints exponent = ((ints)x - 0x3f3504f3) >> 23;
    floats mantissa = (floats)((ints)x - exponent * (1 << 23));
    floats s = (mantissa - 1) / (mantissa + 1), s2 = s * s;
    return s * (((2.0F / 7 * s2 + 2.0F / 5) * s2 + 2.0F / 3) * s2 + 2) +
           to_floats(exponent) * (float)M_LN2;
}

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (ints){__VA_ARGS__})
#endif
#define UPPER_LANE(lane, s) ((lane) & (s) ? LANES + (lane) - (s) : (lane))
#define LOWER_LANE(lane, s) ((lane) & (s) ? LANES + (lane) : (lane) + (s))
#define SWAP_BLOCKS(rows, s)                                                                       \
    UNROLLED (i, LANES)                                                                            \
        if (!(i & (s))) {                                                                          \
            floats a = (rows)[i], b = (rows)[i + (s)];                                             \
            (rows)[i] = SHUFFLE(a, b, EACH_LANE(UPPER_LANE, s));                                   \
            (rows)[i + (s)] = SHUFFLE(a, b, EACH_LANE(LOWER_LANE, s));                             \
        }

#define OTHER_LANE(lane, s) ((lane) ^ (s))
INLINE float greatest_lane(floats x) {
    x = maximum(x, SHUFFLE(x, x, EACH_LANE(OTHER_LANE, 1)));
    x = maximum(x, SHUFFLE(x, x, EACH_LANE(OTHER_LANE, 2)));
#if LANES > 4
    x = maximum(x, SHUFFLE(x, x, EACH_LANE(OTHER_LANE, 4)));
#endif
#if LANES > 8
    x = maximum(x, SHUFFLE(x, x, EACH_LANE(OTHER_LANE, 8)));
#endif
    return x[0];
}

INLINE void transpose(floats rows[LANES]) {
    SWAP_BLOCKS(rows, 1)
    SWAP_BLOCKS(rows, 2)
#if LANES > 4
    SWAP_BLOCKS(rows, 4)
#endif
#if LANES > 8
    SWAP_BLOCKS(rows, 8)
#endif
}

#endif
