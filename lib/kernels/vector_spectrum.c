/* Power spectra with one frame in each lane.
 *
 * A frame is split into interleaved phases of FFT_POINTS samples. Two phases make one complex
 * transform, and only the wanted bins are put together from those, so a high rate costs little
 * more than its samples. */
#include "kernels/vector.h"

typedef struct {
    floats re, im;
} complex;

INLINE complex add(complex a, complex b) { return (complex){a.re + b.re, a.im + b.im}; }
INLINE complex subtract(complex a, complex b) { return (complex){a.re - b.re, a.im - b.im}; }
INLINE complex times_minus_i(complex a) { return (complex){a.im, -a.re}; }

INLINE complex rotate(complex a, const float *by) {
    return (complex){a.re * by[0] - a.im * by[1], a.re * by[1] + a.im * by[0]};
}

INLINE void transform4(complex x[4]) {
    complex a = add(x[0], x[2]), b = subtract(x[0], x[2]);
    complex c = add(x[1], x[3]), d = times_minus_i(subtract(x[1], x[3]));
    x[0] = add(a, c);
    x[1] = add(b, d);
    x[2] = subtract(a, c);
    x[3] = subtract(b, d);
}

/* One decimation-in-frequency butterfly, written to `out` at steps of `span`. */
INLINE void butterfly(complex x[4], const float *twiddles, int turn, complex *out, int span) {
    transform4(x);
    out[0] = x[0];
    UNROLLED (q, 3) out[(q + 1) * span] = rotate(x[q + 1], twiddles + 2 * (q + 1) * turn);
}

INLINE void transform8(complex *z) {
    const float half = (float)M_SQRT1_2;
    complex even[4], odd[4];
    UNROLLED (i, 4) {
        even[i] = add(z[i], z[i + 4]);
        odd[i] = subtract(z[i], z[i + 4]);
    }
    odd[1] = (complex){(odd[1].re + odd[1].im) * half, (odd[1].im - odd[1].re) * half};
    odd[2] = times_minus_i(odd[2]);
    odd[3] = (complex){(odd[3].im - odd[3].re) * half, (odd[3].re + odd[3].im) * -half};
    transform4(even);
    transform4(odd);
    UNROLLED (i, 4) {
        z[2 * i] = even[i];
        z[2 * i + 1] = odd[i];
    }
}

/* Where passes of radix 4, 4 and 8 leave bin k, modulo FFT_POINTS. */
INLINE unsigned position_of(unsigned k) { return (k & 3) << 5 | (k & 12) << 1 | (k >> 4 & 7); }

INLINE void transform_pair(const spectrum_plan *plan, const floats *frame, floats mean, int phase,
                           complex *z) {
    for (int m = 0; m < 32; m++) {
        complex x[4];
        UNROLLED (q, 4) {
            int n = (m + 32 * q) * plan->phases + phase;
            const floats *pair = frame + MIN(n, plan->window - 1); /* past it, weights are 0 */
            x[q] = (complex){(pair[0] - mean) * plan->weights[n],
                             (pair[1] - mean) * plan->weights[n + 1]};
        }
        butterfly(x, plan->twiddles, m, z + m, 32);
    }
    for (complex *part = z; part < z + FFT_POINTS; part += 32) {
        for (int m = 0; m < 8; m++) {
            complex x[4] = {part[m], part[m + 8], part[m + 16], part[m + 24]};
            butterfly(x, plan->twiddles, 4 * m, part + m, 8);
        }
        for (int i = 0; i < 32; i += 8) transform8(part + i);
    }
}

INLINE void gather_bins(const complex *z, const float *rotations, int bins, bool first, bool last,
                        complex *sums, float *batch) {
    for (int k = 0; k < bins; k++, rotations += 4) {
        complex a = z[position_of((unsigned)k)], b = z[position_of(-(unsigned)k)];
        complex x = first ? (complex){0} : sums[k];
        x.re = x.re + a.re * rotations[0] - a.im * rotations[1] + b.re * rotations[2] +
               b.im * rotations[3];
        x.im = x.im + a.re * rotations[1] + a.im * rotations[0] + b.re * rotations[3] -
               b.im * rotations[2];
        if (last) AT(batch + k * BATCH) = x.re * x.re + x.im * x.im;
        else sums[k] = x;
    }
}

/* Fills frame[n] with sample n of each lane's frame, and returns the frames' means. */
INLINE floats load_frames(const float *samples, const int *starts, int window, floats *frame) {
    floats sum = {0};
    for (int n = 0; n <= window; n += LANES) {
        floats block[LANES], part = {0};
        UNROLLED (t, LANES) block[t] = AT(samples + starts[t] + n);
        transpose(block);
        UNROLLED (i, LANES) frame[n + i] = block[i];
        if (n + LANES <= window) {
            UNROLLED (i, LANES) part += block[i];
        } else {
            for (int i = n; i < window; i++) part += frame[i];
        }
        sum += part;
    }
    return sum / (float)window;
}

TARGET void KERNEL(spectrum)(const spectrum_plan *plan, const float *samples, const int *starts,
                             float *batch) {
    complex *z = (complex *)plan->work, *sums = z + FFT_POINTS;
    floats *frame = (floats *)(sums + plan->bins);
    for (int t = 0; t < BATCH; t += LANES) {
        floats mean = load_frames(samples, starts + t, plan->window, frame);
        if (plan->keeps_mean) mean = splat(0);
        for (int phase = 0; phase < plan->phases; phase += 2) {
            transform_pair(plan, frame, mean, phase, z);
            const float *rotations = plan->rotations + 2 * phase * plan->bins;
            bool first = phase == 0, last = phase + 2 == plan->phases;
            if (first && last) gather_bins(z, rotations, plan->bins, true, true, sums, batch + t);
            else if (first) gather_bins(z, rotations, plan->bins, true, false, sums, batch + t);
            else if (last) gather_bins(z, rotations, plan->bins, false, true, sums, batch + t);
            else gather_bins(z, rotations, plan->bins, false, false, sums, batch + t);
        }
    }
}
