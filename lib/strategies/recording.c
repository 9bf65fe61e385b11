#include "strategies/recording.h"

#include <math.h>
#include <string.h>

enum { FIRST_FRAMES = 10, BISECTIONS = 12 };

static float sum_of(const float *values, int count) {
    float parts[4] = {0};
    int i = 0;
    for (; i + 4 <= count; i += 4)
        for (int j = 0; j < 4; j++) parts[j] += values[i + j];
    for (; i < count; i++) parts[0] += values[i];
    return parts[0] + parts[1] + parts[2] + parts[3];
}

/* The power that `share` of the rows do not exceed. */
static float quantile(const float *powers, int count, float share) {
    float low = 1e-16F, high = 1e4F;
    for (int step = 0; step < BISECTIONS; step++) {
        float middle = sqrtf(low) * sqrtf(high);
        int below = 0;
        for (int t = 0; t < count; t++) below += powers[t] <= middle;
        if ((float)below >= share * (float)count) high = middle;
        else low = middle;
    }
    return high;
}

static float noise_threshold(recording *kept, const float *powers, int count, int rule) {
    /* Within 3 dB of the quietest twentieth, but never more than three tenths of the rows. */
    if (rule == NOISE_FROM_QUIETEST)
        return fminf(2 * quantile(powers, count, 0.05F), quantile(powers, count, 0.3F));
    int first = MIN(count, FIRST_FRAMES);
    if (!kept->offered) kept->first_frames_power = sum_of(powers, first) / (float)first;
    return kept->first_frames_power;
}

/* Eq. 17 and 18, over the filters' magnitudes. */
static float frame_snr(const recording *kept, const float *powers, int filters) {
    float signal = 0, noise = 1e-30F;
    for (int f = 0; f < filters; f++) {
        float mean = kept->noise_magnitudes[f] / MAX(kept->noise_frames, 1.0F);
        float cleaned = MAX(sqrtf(powers[f]) - 1.1F * mean, 0.001F * mean);
        signal += cleaned * cleaned;
        noise += mean * mean;
    }
    return signal / noise;
}

static void move_row(recording *kept, const spkv_model_info *model, int from, int to) {
    float *features = features_of(kept), *bands = band_powers_of(kept, model);
    memmove(features + to * model->dimension, features + from * model->dimension,
            sizeof(float) * model->dimension);
    for (uint32_t b = 0; b < model->bands; b++)
        bands[to * model->bands + b] = bands[from * model->bands + b];
    kept->notes[to] = kept->notes[from];
}

/* Whether the next row belongs to the sample, which is thinned whenever it is full. */
static bool admit(recording *kept, const spkv_model_info *model) {
    if (kept->offered++ & (((uint64_t)1 << kept->halvings) - 1)) return false;
    if (kept->count < MAX_ROWS) return true;
    kept->count /= 2;
    kept->halvings++;
    for (int t = 1; t < kept->count; t++) move_row(kept, model, 2 * t, t);
    return true;
}

void spkv_recording_feed(recording *kept, const spkv_context *context, const spkv_frames *frames,
                         int noise_rule, bool with_snr) {
    const spkv_model_info *model = context->model;
    int filters = (int)model->filters, width = filters / (int)model->bands,
        count = (int)frames->count;
    float totals[MAX_FEED_ROWS] = {0};
    for (int t = 0; t < count; t++) totals[t] = sum_of(frames->powers + t * filters, filters);
    float threshold = noise_threshold(kept, totals, count, noise_rule);
    for (int t = 0; with_snr && t < count; t++) {
        if (totals[t] > threshold) continue;
        kept->noise_frames++;
        for (int f = 0; f < filters; f++)
            kept->noise_magnitudes[f] += sqrtf(frames->powers[t * filters + f]);
    }
    for (int t = 0; t < count; t++) {
        if (!admit(kept, model)) continue;
        const float *powers = frames->powers + t * filters;
        int row = kept->count++;
        memcpy(features_of(kept) + row * model->dimension, frames->features + t * model->dimension,
               sizeof(float) * model->dimension);
        for (uint32_t b = 0; b < model->bands; b++)
            band_powers_of(kept, model)[row * model->bands + b] =
                model->bands > 1 ? sum_of(powers + b * width, width) : totals[t];
        kept->notes[row] =
            (row_note){with_snr ? frame_snr(kept, powers, filters) : 0,
                       frames->speech[t] >= SPEECH_THRESHOLD, totals[t] <= threshold};
    }
}

static void find_mean(const recording *kept, int dimension, bool of_noise, float *restrict mean) {
    int count = 0;
    for (int t = 0; t < kept->count; t++) {
        if (!(of_noise ? kept->notes[t].noise : kept->notes[t].speech)) continue;
        count++;
        for (int d = 0; d < dimension; d++) mean[d] += kept->values[t * dimension + d];
    }
    for (int d = 0; d < dimension; d++) mean[d] /= (float)MAX(count, 1);
}

void spkv_recording_conclude(recording *kept, const spkv_context *context, int keep) {
    const spkv_model_info *model = context->model;
    int dimension = (int)model->dimension, noise = 0, speech = 0, count = 0;
    float *features = features_of(kept);
    find_mean(kept, dimension, false, kept->speech_mean);
    if (inside(context)->model->features.kind == FEATURES_LPCC) {
        /* The energy term is taken relative to the speech, or the gain would count as voice. */
        for (int t = 0; t < kept->count; t++) features[t * dimension] -= kept->speech_mean[0];
        kept->speech_mean[0] = 0;
    }
    find_mean(kept, dimension, true, kept->silence_mean);
    for (int t = 0; t < kept->count; t++) {
        noise += kept->notes[t].noise;
        speech += kept->notes[t].speech;
    }
    for (int t = 0, seen = 0, step = noise / MAX_NOISE_ROWS + 1; t < kept->count; t++) {
        for (uint32_t b = 0; kept->notes[t].noise && b < model->bands; b++)
            kept->noise_band_powers[b] +=
                band_powers_of(kept, model)[t * model->bands + b] / (float)noise;
        if (kept->notes[t].noise && seen++ % step == 0)
            memcpy(noise_rows_of(kept, model) + kept->noise_count++ * dimension,
                   features + t * dimension, sizeof(float) * dimension);
        if (keep == KEEP_ALL || kept->notes[t].speech || !speech) move_row(kept, model, t, count++);
    }
    kept->count = count;
}
