/* Every vector kernel that this CPU runs, against the portable one, on seeded random inputs. */
#include "base/memory.h"
#include "frontend/spectrum.h"
#include "support.h"

static const kernel_set *const portable = &spkv_kernels_portable;
static uint64_t seed = 1;

static int between(int low, int high) { return (int)uniform(&seed, low, high + 1); }

static float *random_floats(size_t count, double low, double high) {
    float *values = scratch(count, sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = (float)uniform(&seed, low, high);
    return values;
}

/* A quarter are at the ends of the range, where 16-bit sums would saturate. */
static void *random_bytes(size_t count, int low, int high) {
    int8_t *bytes = scratch(count, 1);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (int8_t)(between(0, 3) ? between(low, high) : between(0, 1) ? low : high);
    return bytes;
}

static void assert_all_close(const float *values, const float *expected, size_t count,
                             double tolerance) {
    float peak = 1e-30F;
    for (size_t i = 0; i < count; i++) peak = MAX(peak, fabsf(expected[i]));
    for (size_t i = 0; i < count; i++) assert_close(values[i], expected[i], tolerance * peak);
}

#define TWO(name, count)                                                                           \
    float *name[2] = {scratch(count, sizeof(float)), scratch(count, sizeof(float))}
#define BOTH(kernels) for (int i = 0; i < 2 && ((kernels) = i ? *state : portable); i++)

static void spectrum(void **state) {
    static const int rates[] = {8000, 11025, 16000, 22050, 32000, 44100, 48000, 96000, 192000};
    for (size_t r = 0; r < COUNT_OF(rates); r++) {
        int starts[BATCH], bins = 0;
        for (int t = 0; t < BATCH; t++) starts[t] = between(0, 3000);
        const float *samples = random_floats(3000 + 6200, -0.5, 1);
        double frame_ms = uniform(&seed, 20, 32);
        TWO(powers, 1000 * BATCH);
        const kernel_set *kernels;
        BOTH (kernels) {
            spectrum_plan plan;
            assert_true(spkv_spectrum_init(&plan, kernels, rates[r], frame_ms, 0.46, 8000));
            kernels->spectrum(&plan, samples, starts, powers[i]);
            bins = plan.bins;
            spkv_spectrum_free(&plan);
        }
        assert_all_close(powers[1], powers[0], (size_t)bins * BATCH, 1e-5);
    }
}

static void filters_logs_and_rows(void **state) {
    for (int count = 1; count < 70; count += 3) {
        filter_row *rows = scratch((size_t)count, sizeof *rows);
        for (int r = 0; r < count; r++)
            rows[r] = (filter_row){between(0, 50), between(0, 30), random_floats(30, 0, 1)};
        const float *batch = random_floats(80 * BATCH, 0, 2);
        float *logs = random_floats((size_t)count * BATCH, -45, 20);
        TWO(filtered, (size_t)count * BATCH);
        TWO(transposed, (size_t)count * BATCH);
        const kernel_set *kernels;
        BOTH (kernels) {
            kernels->filter(rows, count, batch, filtered[i]);
            kernels->to_rows(batch, count, transposed[i]);
        }
        assert_all_close(filtered[1], filtered[0], (size_t)count * BATCH, 1e-6);
        assert_all_close(transposed[1], transposed[0], (size_t)count * BATCH, 0);
        for (int n = 0; n < count * BATCH; n++) filtered[0][n] = expf(logs[n]);
        ((const kernel_set *)*state)->log(filtered[0], (size_t)count * BATCH);
        assert_all_close(filtered[0], logs, (size_t)count * BATCH, 3e-7);
    }
}

static void multiply(void **state) {
    for (int n = 1; n < 100; n += 7) {
        int m = MIXTURE_STEP * between(1, 4), k = between(1, 40), stride = ROUND_UP(n, 16);
        const float *a = random_floats((size_t)m * k, -1, 1),
                    *b = random_floats((size_t)k * stride, -1, 1);
        TWO(c, (size_t)m * stride);
        const kernel_set *kernels;
        BOTH (kernels)
            for (int twice = 0; twice < 2; twice++) kernels->multiply(a, b, c[i], m, n, k, stride);
        for (int row = 0; row < m; row++)
            assert_all_close(c[1] + row * stride, c[0] + row * stride, (size_t)n, 1e-4);
    }
}

static void mixtures(void **state) {
    for (int round = 0; round < 30; round++) {
        int count = MIXTURE_STEP * between(1, 40), dimension = between(1, 40),
            first = between(0, dimension - 1);
        size_t frames = (size_t)between(1, 100), values = (size_t)count * dimension,
               sums = (size_t)count * moment_stride(dimension);
        mixture_view view = {count,
                             dimension,
                             first,
                             between(1, dimension - first),
                             random_floats(values, 0.2, 2),
                             random_floats(values, -2, 2),
                             random_floats((size_t)count, -20, 0)};
        const float *rows = random_floats(frames * dimension, -3, 3);
        float *work = scratch(mixture_work_floats(count, dimension), sizeof *work);
        TWO(likelihoods, frames);
        TWO(moments, sums);
        const kernel_set *kernels;
        BOTH (kernels) {
            kernels->likelihoods(&view, rows, frames, likelihoods[i], work);
            kernels->moments(&view, rows, frames, moments[i], work);
        }
        assert_all_close(likelihoods[1], likelihoods[0], frames, 1e-5);
        assert_all_close(moments[1], moments[0], sums, 2e-4);
    }
}

static void convolve(void **state) {
    for (int round = 0; round < 40; round++) {
        int outputs = CHANNEL_STEP * between(1, 7),
            inputs = round % 2 ? outputs : 4 * between(1, 8);
        int bands = between(1, 3), times = between(1, 30), row = (bands + 2) * inputs,
            taps = between(1, 3);
        convolution layer = {times,
                             bands,
                             outputs,
                             taps,
                             3 * inputs,
                             row,
                             row,
                             inputs,
                             bands * outputs,
                             inputs,
                             random_bytes((size_t)outputs * taps * 3 * inputs, -128, 127),
                             random_floats((size_t)outputs, 0, 1e-3),
                             random_floats((size_t)outputs, 0, 90),
                             round % 2 ? random_floats((size_t)outputs, 0, 0.5) : NULL};
        const uint8_t *in = random_bytes((size_t)(times + taps) * row, 0, ACTIVATION_MAX);
        int count = times * bands * outputs, differing = 0, inside_range = 0;
        uint8_t *out[2] = {scratch((size_t)count, 1), scratch((size_t)count, 1)};
        const kernel_set *kernels;
        BOTH (kernels) kernels->convolve(&layer, in, out[i]);
        for (int n = 0; n < count; n++) {
            assert_close(out[1][n], out[0][n], 1);
            differing += out[1][n] != out[0][n];
            inside_range += out[0][n] > 0 && out[0][n] < ACTIVATION_MAX;
        }
        /* Only a value that lies on a rounding boundary may differ. */
        assert_true(differing <= 1 + count / 1000);
        assert_true(inside_range > count / 4);
    }
}

static void pool_and_dot(void **state) {
    for (int round = 0; round < 10; round++) {
        int channels = CHANNEL_STEP * between(1, 8), times = between(1, 100),
            dimension = 4 * between(1, 128);
        const uint8_t *values = random_bytes((size_t)times * channels, 0, ACTIVATION_MAX);
        const uint8_t *logits = random_bytes((size_t)times * channels, 0, ACTIVATION_MAX);
        const int8_t *packed = random_bytes((size_t)channels * dimension, -128, 127);
        const uint8_t *vector = random_bytes((size_t)dimension, 0, ACTIVATION_MAX);
        TWO(sums, 3 * (size_t)channels);
        TWO(products, (size_t)channels);
        const kernel_set *kernels;
        BOTH (kernels) {
            kernels->pool(values, logits, 0.09F, times, channels, sums[i]);
            kernels->dot(packed, (size_t)channels, dimension, vector, products[i]);
        }
        for (int k = 0; k < 3; k++)
            assert_all_close(sums[1] + k * channels, sums[0] + k * channels, (size_t)channels,
                             2e-5);
        assert_all_close(products[1], products[0], (size_t)channels, 0);
    }
}

static void the_fastest_is_chosen(void **state) {
    (void)state;
    int fastest = KERNELS_END - 1;
    while (!spkv_kernels(fastest)) fastest--;
    assert_string_equal(spkv_kernels_name(), spkv_kernels(fastest)->name);
    if (getenv("EXPECTED_KERNELS"))
        assert_string_equal(spkv_kernels_name(), getenv("EXPECTED_KERNELS"));
}

int main(void) {
    const struct CMUnitTest dispatch[] = {cmocka_unit_test(the_fastest_is_chosen)};
    int failures = cmocka_run_group_tests(dispatch, NULL, NULL);
    for (int choice = KERNELS_PORTABLE + 1; choice < KERNELS_END; choice++) {
        void *kernels = (void *)spkv_kernels(choice);
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(spectrum, kernels),
            cmocka_unit_test_prestate(filters_logs_and_rows, kernels),
            cmocka_unit_test_prestate(multiply, kernels),
            cmocka_unit_test_prestate(mixtures, kernels),
            cmocka_unit_test_prestate(convolve, kernels),
            cmocka_unit_test_prestate(pool_and_dot, kernels)};
        if (kernels)
            failures += cmocka_run_group_tests_name(spkv_kernels(choice)->name, tests, NULL, NULL);
    }
    return failures;
}
