#include "frontend/spectrum.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

bool spkv_has_small_factors(int n) {
    for (int factor = 2; factor <= 5; factor++)
        while (n % factor == 0) n /= factor;
    return n == 1;
}

static void fill_window(spectrum_plan *plan, double cosine) {
    /* Centred between samples, so that it has the same shape at every rate. */
    double mean_square = (1 - cosine) * (1 - cosine) + cosine * cosine / 2;
    double scale = sqrt(2 / (mean_square * plan->window * plan->size));
    for (int n = 0; n <= plan->window / 2; n++)
        plan->weights[n] = plan->weights[plan->window - 1 - n] =
            (float)(scale * (1 - cosine - cosine * cos(2 * M_PI * (n + 0.5) / plan->window)));
}

/* With Z the transform of phase p plus i times phase p + 1, and W the whole transform's root of
 * unity, bin k gains Z[k] (W^pk - i W^(p+1)k) / 2 + conj(Z[-k]) (W^pk + i W^(p+1)k) / 2. */
static void fill_rotations(spectrum_plan *plan) {
    for (int k = 0; k < plan->bins; k++) {
        double angle = -2 * M_PI * k / plan->size;
        double step_re = cos(angle), step_im = sin(angle), re = 0.5, im = 0;
        for (int pair = 0; pair < plan->phases / 2; pair++) {
            double next_re = re * step_re - im * step_im, next_im = re * step_im + im * step_re;
            float *rotation = plan->rotations + 4 * (pair * plan->bins + k);
            rotation[0] = (float)(re + next_im);
            rotation[1] = (float)(im - next_re);
            rotation[2] = (float)(re - next_im);
            rotation[3] = (float)(im + next_re);
            re = next_re * step_re - next_im * step_im;
            im = next_re * step_im + next_im * step_re;
        }
    }
    for (int k = 0; k < FFT_POINTS; k++) {
        plan->twiddles[2 * k] = (float)cos(2 * M_PI * k / FFT_POINTS);
        plan->twiddles[2 * k + 1] = (float)-sin(2 * M_PI * k / FFT_POINTS);
    }
}

static kiss_fftr_cfg new_library_plan(int size) {
    size_t bytes = 0;
    kiss_fftr_alloc(size, 0, NULL, &bytes);
    void *memory = spkv_alloc(1, bytes);
    return memory ? kiss_fftr_alloc(size, 0, memory, &bytes) : NULL;
}

/* All but the window's weights. */
static bool equip(spectrum_plan *plan, const kernel_set *kernels) {
    plan->weights =
        spkv_alloc(plan->size + 2 * FFT_POINTS + 2 * plan->phases * plan->bins, sizeof(float));
    plan->work = spkv_alloc(spectrum_work_floats(plan), sizeof(float));
    if (!plan->weights || !plan->work) return false;
    plan->twiddles = plan->weights + plan->size;
    plan->rotations = plan->twiddles + 2 * FFT_POINTS;
    if (kernels == &spkv_kernels_portable || plan->size % (2 * FFT_POINTS))
        return (plan->library = new_library_plan(plan->size)) != NULL;
    fill_rotations(plan);
    return true;
}

bool spkv_spectrum_init(spectrum_plan *plan, const kernel_set *kernels, int rate, double frame_ms,
                        double cosine, double top_hz) {
    *plan = (spectrum_plan){.window = (int)lround(rate * frame_ms / 1000), .phases = 2};
    while (plan->phases * FFT_POINTS < plan->window || !spkv_has_small_factors(plan->phases))
        plan->phases += 2;
    int size = plan->size = plan->phases * FFT_POINTS;
    plan->bins = MIN((int)lround(top_hz * size / rate), size / 2) + 1;
    if (!equip(plan, kernels)) return false;
    fill_window(plan, cosine);
    return true;
}

bool spkv_spectrum_init_exactly(spectrum_plan *plan, const kernel_set *kernels,
                                const float *weights, int window, int size) {
    *plan = (spectrum_plan){window, size, size / FFT_POINTS, size / 2 + 1, .keeps_mean = true};
    if (!equip(plan, kernels)) return false;
    memcpy(plan->weights, weights, sizeof *weights * window);
    return true;
}

void spkv_spectrum_free(spectrum_plan *plan) {
    spkv_free(plan->weights);
    spkv_free(plan->work);
    spkv_free(plan->library);
}
