#include "strategies/channel.h"

#include <math.h>

/* Microphones colour the low cepstra most, so the share that is always compensated falls by 1 / e
 * over this many orders. The sigmoid adds up to SIGMOID_RANGE of the rest. */
#define CHANNEL_ORDERS 14.0F
#define SIGMOID_RANGE 0.2F

void spkv_shift_rows(const float *rows, int count, int dimension, const float *shift, float *out) {
    for (int t = 0; t < count; t++)
        for (int d = 0; d < dimension; d++)
            out[t * dimension + d] = rows[t * dimension + d] + shift[d];
}

/* Eq. 6 and 12 of the bias paper: the UBM's centre less the mean of the speech. */
static void find_bias(const spkv_context *context, const recording *kept, int compensation,
                      float *bias) {
    const gmm *ubm = &inside(context)->model->mixture;
    if (compensation != COMPENSATE_NONE) spkv_gmm_average(ubm, ubm->means, bias);
    for (int d = 0; d < ubm->dimension; d++)
        bias[d] = compensation == COMPENSATE_NONE ? 0 : bias[d] - kept->speech_mean[d];
}

void spkv_channel_enroll(const spkv_context *context, const recording *kept, int compensation,
                         channel_record *record, float *rows) {
    int dimension = (int)context->model->dimension;
    float bias[MAX_FILTERS] = {0},
          frames = record->frames[compensation] = (float)kept->count * row_weight(kept);
    find_bias(context, kept, compensation, bias);
    for (int d = 0; d < dimension; d++) {
        record->sums[d] = frames * bias[d];
        record->sums[dimension + d] = frames * kept->silence_mean[d];
    }
    spkv_shift_rows(features_of(kept), kept->count, dimension, bias, rows);
    float *statistics = record->sums + 2 * dimension;
    spkv_gmm_accumulate(context, rows, (uint32_t)kept->count, statistics);
    for (size_t i = 0; i < statistics_floats(&inside(context)->model->mixture); i++)
        statistics[i] *= row_weight(kept);
}

/* Full compensation would hide how the speech's mean differs from the enrolment's, which is partly
 * voice. This gives back the part that neither the silence nor a typical microphone explains. */
static void keep_voice(const spkv_context *context, const recording *kept,
                       const channel_record *record, channel_shift *out) {
    const spkv_model *model = inside(context)->model;
    int dimension = model->features.dimension, first = model->features.kind == FEATURES_LPCC;
    float frames = record->frames[COMPENSATE_BIAS], scatter[MAX_FILTERS];
    float speech_gap[MAX_FILTERS] = {0}, silence_gap[MAX_FILTERS] = {0};
    float agreement = 0, silence_length = 1e-9F, distance = 0, spread = 0;
    spkv_gmm_average(&model->mixture, model->mixture.variances, scatter);
    for (int d = first; d < dimension; d++) {
        speech_gap[d] = record->sums[d] / frames - out->shift[d];
        silence_gap[d] = kept->silence_mean[d] - record->sums[dimension + d] / frames;
        agreement += speech_gap[d] * silence_gap[d] / scatter[d];
        silence_length += silence_gap[d] * silence_gap[d] / scatter[d];
        distance += silence_gap[d] * silence_gap[d];
        spread += scatter[d];
    }
    /* Eq. 9 and 10, rising, and centred where the silences lie one cell's spread apart. */
    float distortion = sqrtf(distance / spread) / 2,
          sigmoid = 1 / (1 + expf(-10 * (distortion - 0.5F)));
    float explained = CLAMP(agreement / silence_length, 0.0F, 1.0F);
    for (int d = first, bands = model->features.bands; d < dimension; d++) {
        float order = (float)((d - first) % (dimension / bands) * bands);
        float voice = (1 - expf(-order / CHANNEL_ORDERS)) * (1 - SIGMOID_RANGE * sigmoid) *
                      (speech_gap[d] - explained * silence_gap[d]);
        out->voice[d] = voice;
        out->shift[d] += voice;
        out->unexplained += voice * voice / scatter[d];
    }
}

spkv_status spkv_channel_shift(const spkv_context *context, const recording *kept, int compensation,
                               const channel_record *record, channel_shift *out) {
    if (!spkv_all_finite(record->frames, channel_floats(context->model))) return SPKV_ERROR_DAMAGED;
    if (!(record->frames[compensation] > 0)) return SPKV_ERROR_MISMATCH;
    *out = (channel_shift){0};
    find_bias(context, kept, compensation, out->shift);
    if (compensation == COMPENSATE_BIAS) keep_voice(context, kept, record, out);
    return SPKV_OK;
}
