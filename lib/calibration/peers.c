#include "calibration/peers.h"

#include <math.h>
#include <stdlib.h>

static int highest_first(const void *a, const void *b) {
    float x = *(const float *)a, y = *(const float *)b;
    return (x < y) - (x > y);
}

void spkv_sort_falling(float *values, size_t count) {
    qsort(values, count, sizeof *values, highest_first);
}

float spkv_peer_level(float *llrs, size_t count) {
    if (count < LEAST_PEERS) return -INFINITY;
    spkv_sort_falling(llrs, count);
    size_t first = 2 + count / 32, end = count / 4 + 1;
    float sum = 0;
    for (size_t i = first; i < end; i++) sum += llrs[i];
    return sum / (float)(end - first);
}

/* What a unit normal exceeds with a chance below a half: Abramowitz and Stegun, 26.2.22. */
static double normal_quantile(double chance) {
    double t = sqrt(-2 * log(chance));
    return t - (2.30753 + 0.27061 * t) / (1 + 0.99229 * t + 0.04481 * t * t);
}

/* Fits a line to the ratios against the quantiles of a normal tail, and follows it out. */
double spkv_tail_threshold(float *llrs, size_t count, size_t members, double rate) {
    spkv_sort_falling(llrs, count);
    double n = 0, x = 0, y = 0, xx = 0, xy = 0;
    for (size_t i = 0; i < count && 2 * i + 3 < members; i++) {
        /* If the first is a stranger's, as is feared, these rank from the second on. */
        double quantile = normal_quantile(((double)i + 1.5) / (double)members);
        n += 1;
        x += quantile;
        y += llrs[i];
        xx += quantile * quantile;
        xy += quantile * llrs[i];
    }
    double slope = (n * xy - x * y) / (n * xx - x * x);
    return y / n + slope * (normal_quantile(rate / (double)members) - x / n);
}
