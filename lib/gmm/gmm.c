#include "gmm/gmm.h"

#include <math.h>
#include <string.h>

#include "base/container.h"

#define VARIANCE_FLOOR 0.1F /* of the prior's */
#define LEAST_WEIGHT 1e-12F

static int padded(const gmm *model) { return ROUND_UP(model->mixtures, MIXTURE_STEP); }

size_t spkv_gmm_floats(const gmm *shape) {
    return ROUND_UP((size_t)padded(shape) * (4 * shape->dimension + shape->bands + 2), BATCH);
}

gmm spkv_gmm_place(const gmm *shape, float *block) {
    gmm model = *shape;
    int values = padded(shape) * shape->dimension;
    model.weights = block;
    model.means = model.weights + padded(shape);
    model.variances = model.means + values;
    model.scales = model.variances + values;
    model.centres = model.scales + values;
    model.constants = model.centres + values;
    return model;
}

void spkv_gmm_pack(gmm *model) {
    int dimension = model->dimension, width = dimension / model->bands, rows = padded(model);
    int used = model->mixtures * dimension;
    for (int i = 0; i < used; i++) {
        model->scales[i] = sqrtf((float)(M_LOG2E / 2) / model->variances[i]);
        model->centres[i] = model->means[i] * model->scales[i];
    }
    for (int i = used; i < rows * dimension; i++) model->scales[i] = model->centres[i] = 0;
    /* 1 / sqrt(2 pi variance) is the scale times a constant. */
    const float per_feature = -0.5F * log2f((float)(M_PI * M_LOG2E));
    for (int w = 0; w < rows; w++) {
        bool real = w < model->mixtures;
        float weight = real ? log2f(MAX(model->weights[w], LEAST_WEIGHT)) : -1e30F;
        model->constants[w] = weight;
        for (int band = 0; band < model->bands; band++) {
            double product = 1;
            for (int d = band * width; real && d < (band + 1) * width; d++)
                product *= model->scales[w * dimension + d];
            float peak = (float)log2(product) + per_feature * (float)width;
            model->constants[w] += peak;
            model->constants[(band + 1) * rows + w] = weight + peak;
        }
    }
}

static size_t moment_floats(const gmm *model) {
    return (size_t)padded(model) * moment_stride(model->dimension);
}

size_t spkv_gmm_work_floats(const gmm *model) {
    return moment_floats(model) + mixture_work_floats(padded(model), model->dimension);
}

static mixture_view view_of(const gmm *model, int band, int bands) {
    int width = model->dimension / bands;
    const float *constants = model->constants + (bands > 1 ? band + 1 : 0) * padded(model);
    return (mixture_view){padded(model), model->dimension, band * width, width,
                          model->scales, model->centres,   constants};
}

void spkv_gmm_score(const gmm *model, const kernel_set *kernels, const float *rows, size_t count,
                    int bands, float *likelihoods, float *work) {
    for (int band = 0; band < bands; band++) {
        mixture_view view = view_of(model, band, bands);
        kernels->likelihoods(&view, rows, count, likelihoods + band * count, work);
    }
}

void spkv_gmm_add_statistics(const gmm *model, const kernel_set *kernels, const float *rows,
                             size_t count, float *statistics, float *work) {
    mixture_view view = view_of(model, 0, 1);
    memset(work, 0, sizeof *work * moment_floats(model));
    kernels->moments(&view, rows, count, work, work + moment_floats(model));
    int stride = statistics_stride(model);
    for (int w = 0; w < model->mixtures; w++)
        for (int i = 0; i < stride; i++)
            statistics[w * stride + i] += work[w * moment_stride(model->dimension) + i];
}

static void adapt_component(const gmm *prior, int w, const float *restrict sums, float relevance,
                            bool variances, gmm *adapted) {
    int dimension = prior->dimension;
    const float *restrict prior_mean = prior->means + w * dimension;
    const float *restrict prior_variance = prior->variances + w * dimension;
    float *restrict mean = adapted->means + w * dimension;
    float *restrict variance = adapted->variances + w * dimension;
    float share = 1 / (sums[2 * dimension] + relevance);
    for (int d = 0; d < dimension; d++) {
        mean[d] = (sums[d] + relevance * prior_mean[d]) * share;
        float prior_square = prior_variance[d] + prior_mean[d] * prior_mean[d];
        float spread = (sums[dimension + d] + relevance * prior_square) * share - mean[d] * mean[d];
        variance[d] = MAX(spread, VARIANCE_FLOOR * prior_variance[d]);
    }
    if (!variances) memcpy(variance, prior_variance, sizeof *variance * dimension);
}

bool spkv_gmm_adapt(const gmm *prior, const float *statistics, float relevance, adaptation kind,
                    gmm *adapted) {
    int stride = statistics_stride(prior);
    const float *counts = statistics + stride - 1;
    float frames = 1e-6F, total = 0;
    if (!spkv_all_finite(statistics, statistics_floats(prior))) return false;
    for (int w = 0; w < prior->mixtures; w++) {
        if (counts[w * stride] < 0) return false;
        frames += counts[w * stride];
    }
    for (int w = 0; w < prior->mixtures; w++) {
        adapt_component(prior, w, statistics + w * stride, relevance, kind != ADAPT_MEANS, adapted);
        float count = counts[w * stride], weight = prior->weights[w];
        if (kind == ADAPT_NOISE) weight = count + relevance * weight;
        if (kind == ADAPT_ALL) weight += count / (count + relevance) * (count / frames - weight);
        total += adapted->weights[w] = weight;
    }
    for (int w = 0; w < prior->mixtures; w++) adapted->weights[w] /= total;
    spkv_gmm_pack(adapted);
    return true;
}

void spkv_gmm_average(const gmm *model, const float *restrict values, float *restrict average) {
    memset(average, 0, sizeof *average * model->dimension);
    for (int w = 0; w < model->mixtures; w++)
        for (int d = 0; d < model->dimension; d++)
            average[d] += model->weights[w] * values[w * model->dimension + d];
}
