/* What a network does between its products: rounding, functions of each value, and pooling. */
#include "kernels/vector.h"

INLINE floats values_at(affine_row row, int i) {
    floats values = AT(row.values + i);
    if (row.scales) values = values * AT(row.scales + i) + AT(row.shifts + i);
    return values;
}

TARGET void KERNEL(range)(const affine_row *given, float range[2]) {
    affine_row row = *given;
    floats lows[STEP_PARTS], highs[STEP_PARTS];
    UNROLLED (v, STEP_PARTS) {
        lows[v] = splat(range[0]);
        highs[v] = splat(range[1]);
    }
    for (int i = 0; i < row.count; i += CHANNEL_STEP)
        UNROLLED (v, STEP_PARTS) {
            floats values = values_at(row, i + v * LANES);
            lows[v] = minimum(values, lows[v]);
            highs[v] = maximum(values, highs[v]);
        }
    UNROLLED (v, STEP_PARTS - 1) {
        lows[0] = minimum(lows[0], lows[v + 1]);
        highs[0] = maximum(highs[0], highs[v + 1]);
    }
    range[0] = -greatest_lane(-lows[0]);
    range[1] = greatest_lane(highs[0]);
}

TARGET void KERNEL(quantise)(const affine_row *given, float gain, float zero, uint8_t *out) {
    affine_row row = *given;
    for (int i = 0; i < row.count; i += CHANNEL_STEP) {
        floats levels[STEP_PARTS];
        UNROLLED (v, STEP_PARTS) levels[v] = values_at(row, i + v * LANES) * gain + (zero + 0.5F);
        store_levels(out + i, levels);
    }
}

INLINE floats sigmoid(floats x) {
    return 1 / (1 + power_of_two(minimum(x * (float)-M_LOG2E, splat(60))));
}

TARGET void KERNEL(map)(const elementwise *given, float *out) {
    elementwise job = *given;
    for (int i = 0; i < job.row.count; i += LANES) {
        floats y = values_at(job.row, i);
        if (job.other) y = job.multiply ? y * AT(job.other + i) : y + AT(job.other + i);
        y = maximum(y + job.offset, splat(job.floor));
        if (job.function == FUNCTION_SIGMOID) y = sigmoid(y);
        if (job.function == FUNCTION_TANH) y = 2 * sigmoid(2 * y) - 1;
        if (job.function == FUNCTION_SQRT) y = square_root(y);
        AT(out + i) = y;
    }
}

TARGET void KERNEL(average)(const float *rows, int stride, int times, int count, bool variance,
                            float *out) {
    float share = 1 / (float)times;
    for (int c = 0; c < count; c += CHANNEL_STEP) {
        floats means[STEP_PARTS] = {0}, squares[STEP_PARTS] = {0};
        for (int t = 0; t < times; t++)
            UNROLLED (v, STEP_PARTS) means[v] += AT(rows + t * stride + c + v * LANES);
        UNROLLED (v, STEP_PARTS) means[v] *= share;
        for (int t = 0; variance && t < times; t++)
            UNROLLED (v, STEP_PARTS) {
                floats distance = AT(rows + t * stride + c + v * LANES) - means[v];
                squares[v] += distance * distance;
            }
        UNROLLED (v, STEP_PARTS) {
            if (variance) AT(out + c + v * LANES) = squares[v] * share;
            else AT(out + c + v * LANES) = means[v];
        }
    }
}

INLINE void add_to_pool(floats weight, floats value, floats sums[3]) {
    sums[0] += weight;
    sums[1] += weight * value;
    sums[2] += weight * value * value;
}

TARGET void KERNEL(pool_bytes)(const uint8_t *values, const uint8_t *logits, float logit_scale,
                               int times, int channels, float *sums) {
    for (int c = 0; c < channels; c += LANES) {
        floats totals[3] = {0};
        for (int i = c; i < times * channels; i += channels)
            add_to_pool(power_of_two(to_floats(load_bytes(logits + i)) * logit_scale),
                        to_floats(load_bytes(values + i)), totals);
        UNROLLED (k, 3) AT(sums + k * channels + c) = totals[k];
    }
}

TARGET void KERNEL(pool_floats)(const float *values, int stride, const float *logits,
                                int logit_stride, int times, int channels, float *sums) {
    for (int c = 0; c < channels; c += LANES) {
        floats totals[3] = {0}, peak = splat(-INFINITY), weight = splat(1);
        for (int t = 0; logits && t < times; t++)
            peak = maximum(AT(logits + t * logit_stride + c), peak);
        for (int t = 0; t < times; t++) {
            if (logits)
                weight = power_of_two((AT(logits + t * logit_stride + c) - peak) * (float)M_LOG2E);
            add_to_pool(weight, AT(values + t * stride + c), totals);
        }
        UNROLLED (k, 3) AT(sums + k * channels + c) = totals[k];
        if (logits) AT(sums + 3 * channels + c) = peak;
    }
}
