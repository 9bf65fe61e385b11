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

/* Three bands wide, over rows that have room for that. */
static convolution random_convolution(int inputs, int outputs) {
    int bands = between(1, 12), row = (bands + 2) * inputs, taps = between(1, 3);
    return (convolution){between(1, 30),
                         bands,
                         outputs,
                         taps,
                         3 * inputs,
                         row,
                         row,
                         inputs,
                         bands * outputs,
                         random_bytes((size_t)outputs * taps * 3 * inputs, -128, 127),
                         random_floats((size_t)outputs, 0, 1e-3),
                         random_floats((size_t)outputs, 0, 90)};
}

static const uint8_t *random_input(const convolution *layer) {
    return random_bytes((size_t)(layer->times + layer->taps) * layer->tap_stride, 0,
                        ACTIVATION_MAX);
}

static void convolve_bytes(void **state) {
    for (int round = 0; round < 40; round++) {
        int outputs = CHANNEL_STEP * between(1, 7);
        convolution layer = random_convolution(round % 2 ? outputs : 4 * between(1, 8), outputs);
        layer.skip_offset = layer.in_band_stride;
        layer.skip_scales = round % 2 ? random_floats((size_t)outputs, 0, 0.5) : NULL;
        const uint8_t *in = random_input(&layer);
        int count = layer.times * layer.out_time_stride, differing = 0, inside_range = 0;
        uint8_t *out[2] = {scratch((size_t)count, 1), scratch((size_t)count, 1)};
        const kernel_set *kernels;
        BOTH (kernels) kernels->convolve_bytes(&layer, in, out[i]);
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

static void pool_bytes_and_dot(void **state) {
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
            kernels->pool_bytes(values, logits, 0.09F, times, channels, sums[i]);
            kernels->dot(packed, (size_t)channels, dimension, vector, products[i]);
        }
        for (int k = 0; k < 3; k++)
            assert_all_close(sums[1] + k * channels, sums[0] + k * channels, (size_t)channels,
                             2e-5);
        assert_all_close(products[1], products[0], (size_t)channels, 0);
    }
}

/* Brings one sign of each narrow sum's weights to the very limit. */
static void narrow(convolution *layer) {
    int8_t *weights = (int8_t *)layer->weights;
    int count = layer->taps * layer->run;
    for (int output = 0; output < layer->outputs; output++)
        for (int first = 0; first < count; first += NARROW_RUN) {
            int room[2][2] = {{258, 258}, {258, 258}}, sign = between(-1, 1);
            for (int i = first; i < first + NARROW_RUN; i++) {
                int8_t *weight = weights + packed_index((size_t)output, i, count);
                int *left = &room[i / 2 % 2][*weight < 0], size = MIN(abs(*weight), *left);
                if (*weight * sign < 0) size = 0;
                *weight = (int8_t)(*weight < 0 ? -size : size);
                *left -= size;
            }
        }
    layer->narrow = true;
}

static void convolve_floats(void **state) {
    for (int round = 0; round < 40; round++) {
        int inputs = round % 2 ? NARROW_RUN * between(1, 6) : between(1, 8) * 4;
        convolution layer = random_convolution(inputs, CHANNEL_STEP * between(1, 7));
        size_t count = (size_t)layer.times * layer.out_time_stride;
        if (round % 2) narrow(&layer);
        layer.rows = (const row_scale *)random_floats(4 * (size_t)layer.times, 0.5, 2);
        layer.row_stride = between(1, 2);
        layer.totals = random_floats((size_t)layer.outputs, -3000, 3000);
        layer.addend = round % 3 ? random_floats(count, -50, 50) : NULL;
        layer.addend_stride = between(0, 1) * layer.out_time_stride;
        layer.floor = round % 5 ? -INFINITY : 30;
        uint8_t *in = (uint8_t *)random_input(&layer);
        memset(in, ACTIVATION_MAX, (size_t)layer.tap_stride);
        TWO(out, count);
        const kernel_set *kernels;
        BOTH (kernels) kernels->convolve_floats(&layer, in, out[i]);
        assert_all_close(out[1], out[0], count, 1e-6);
    }
}

static affine_row random_row(bool affine) {
    size_t count = CHANNEL_STEP * (size_t)between(1, 20);
    return (affine_row){random_floats(count, -3, 3), affine ? random_floats(count, -2, 2) : NULL,
                        random_floats(count, -1, 1), (int)count};
}

static void range_and_quantise(void **state) {
    for (int round = 0; round < 40; round++) {
        affine_row row = random_row(round % 2);
        float ranges[2][2] = {{0, 0}, {0, 0}}, gain = round % 4 ? 25 : 1e12F;
        uint8_t *out[2] = {scratch((size_t)row.count, 1), scratch((size_t)row.count, 1)};
        const kernel_set *kernels;
        BOTH (kernels) {
            kernels->range(&row, ranges[i]);
            kernels->quantise(&row, gain, 60, out[i]);
        }
        assert_all_close(ranges[1], ranges[0], 2, 1e-6);
        int differing = 0;
        for (int n = 0; n < row.count; n++) differing += abs(out[1][n] - out[0][n]);
        assert_true(differing <= 1);
    }
}

static void map(void **state) {
    for (int round = 0; round < 10 * FUNCTION_END; round++) {
        elementwise job = {random_row(between(0, 1)), .multiply = between(0, 1), .offset = 0.25F,
                           .function = round % FUNCTION_END};
        job.other = between(0, 2) ? random_floats((size_t)job.row.count, -40, 40) : NULL;
        job.floor = job.function == FUNCTION_SQRT || between(0, 1) ? 0.5F : -INFINITY;
        TWO(out, (size_t)job.row.count);
        const kernel_set *kernels;
        BOTH (kernels) kernels->map(&job, out[i]);
        assert_all_close(out[1], out[0], (size_t)job.row.count, 1e-5);
    }
}

static void average_and_pool(void **state) {
    for (int round = 0; round < 20; round++) {
        int channels = CHANNEL_STEP * between(1, 8), times = between(1, 100), stride = channels + 5;
        const float *values = random_floats((size_t)times * stride, -2, 5);
        const float *logits = round % 2 ? random_floats((size_t)times * channels, 100, 200) : NULL;
        TWO(averages, (size_t)channels);
        TWO(sums, 4 * (size_t)channels);
        const kernel_set *kernels;
        BOTH (kernels) {
            kernels->average(values, stride, times, channels, round % 2, averages[i]);
            kernels->pool_floats(values, stride, logits, channels, times, channels, sums[i]);
        }
        assert_all_close(averages[1], averages[0], (size_t)channels, 1e-5);
        for (int k = 0; k < 4; k++)
            assert_all_close(sums[1] + k * channels, sums[0] + k * channels, (size_t)channels,
                             2e-5);
    }
}

static void project(void **state) {
    for (int outputs = 4; outputs <= 208; outputs += 12) {
        int inputs = between(1, 100);
        const int8_t *weights = random_bytes((size_t)inputs * outputs, -128, 127);
        const float *in = random_floats((size_t)inputs, -1, 1);
        TWO(out, (size_t)outputs);
        const kernel_set *kernels;
        BOTH (kernels)
            for (int twice = 0; twice < 2; twice++)
                kernels->project(weights, in, inputs, outputs, out[i]);
        assert_all_close(out[1], out[0], (size_t)outputs, 1e-5);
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
            cmocka_unit_test_prestate(convolve_bytes, kernels),
            cmocka_unit_test_prestate(convolve_floats, kernels),
            cmocka_unit_test_prestate(range_and_quantise, kernels),
            cmocka_unit_test_prestate(map, kernels),
            cmocka_unit_test_prestate(average_and_pool, kernels),
            cmocka_unit_test_prestate(project, kernels),
            cmocka_unit_test_prestate(pool_bytes_and_dot, kernels)};
        if (kernels)
            failures += cmocka_run_group_tests_name(spkv_kernels(choice)->name, tests, NULL, NULL);
    }
    return failures;
}
