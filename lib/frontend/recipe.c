#include "frontend/recipe.h"

#include "frontend/filters.h"
#include "frontend/resampler.h"
#include "frontend/spectrum.h"

enum { HOP = RECIPE_RATE / 100, MOST_BINS = MAX_RECIPE_TRANSFORM / 2 + 1 };

struct recipe_analyser {
    _Alignas(ALIGNMENT) float bins[MOST_BINS * BATCH];
    float resampled[(BATCH - 1) * HOP + RECIPE_FRAME];
    float frames[(BATCH + 1) * RECIPE_FRAME]; /* the kernel reads past the last */
    bool removes_mean;
    float preemphasis;
    const kernel_set *kernels;
    resampler to_recipe_rate; /* without taps if the audio has that rate */
    spectrum_plan spectrum;
    filter_bank mel;
};

recipe_analyser *spkv_recipe_create(const feature_recipe *recipe, int filters, int rate,
                                    const kernel_set *kernels) {
    recipe_analyser *made = spkv_alloc(1, sizeof *made);
    if (!made) return NULL;
    made->removes_mean = recipe->removes_mean;
    made->preemphasis = recipe->preemphasis;
    made->kernels = kernels;
    if (spkv_spectrum_init_exactly(&made->spectrum, kernels, recipe->window, RECIPE_FRAME,
                                   recipe->transform) &&
        spkv_copied_bank(&made->mel, recipe->filters, filters) &&
        (rate == RECIPE_RATE || spkv_resampler_init(&made->to_recipe_rate, rate, RECIPE_RATE)))
        return made;
    spkv_recipe_free(made);
    return NULL;
}

void spkv_recipe_free(recipe_analyser *analyser) {
    if (!analyser) return;
    spkv_spectrum_free(&analyser->spectrum);
    spkv_free(analyser->mel.rows);
    spkv_free(analyser->to_recipe_rate.weights);
    spkv_free(analyser);
}

int spkv_recipe_margin(const recipe_analyser *analyser) {
    int taps = analyser->to_recipe_rate.taps;
    return taps ? taps / 2 + 2 : 0; /* a frame's ends are rounded to samples */
}

/* As in Kaldi, the first sample stands in for the one before it. */
static void prepare_frame(const recipe_analyser *analyser, const float *restrict samples,
                          float *restrict frame) {
    float parts[8] = {0}, mean = 0, preemphasis = analyser->preemphasis;
    for (int n = 0; analyser->removes_mean && n < RECIPE_FRAME; n += 8)
        for (int i = 0; i < 8; i++) parts[i] += samples[n + i];
    for (int i = 0; i < 8; i++) mean += parts[i] / RECIPE_FRAME;
    frame[0] = (samples[0] - mean) * (1 - preemphasis);
    for (int n = 1; n < RECIPE_FRAME; n++)
        frame[n] = (samples[n] - mean) - preemphasis * (samples[n - 1] - mean);
}

void spkv_recipe_run(recipe_analyser *analyser, const float *samples, uint64_t origin,
                     uint64_t first, int count, float *batch) {
    if (analyser->to_recipe_rate.taps) {
        spkv_resample(&analyser->to_recipe_rate, samples, origin, first * HOP,
                      (count - 1) * HOP + RECIPE_FRAME, analyser->resampled);
        samples = analyser->resampled;
    }
    int starts[BATCH] = {0};
    for (int t = 0; t < count; t++) {
        starts[t] = t * RECIPE_FRAME;
        prepare_frame(analyser, samples + t * HOP, analyser->frames + starts[t]);
    }
    const kernel_set *transformer =
        analyser->spectrum.library ? &spkv_kernels_portable : analyser->kernels;
    transformer->spectrum(&analyser->spectrum, analyser->frames, starts, analyser->bins);
    analyser->kernels->filter(analyser->mel.rows, analyser->mel.count, analyser->bins, batch);
}
