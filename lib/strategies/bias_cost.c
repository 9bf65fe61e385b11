#include "strategies/bias_cost.h"

#include <math.h>

#include "platform/embed_file.h"

enum { CEPSTRA = 19, DIMENSION = CEPSTRA + 1, STRIDE = 2 * DIMENSION + 1 };
/* How the test differs from the enrolment: in its mean, sound for sound, and in its silence. */
enum { SPEECH_GAP, MATCHED_GAP, SILENCE_GAP, GAPS };

#define WEIGHT 2.7F
/* With this, the best strangers score as they do unweighed, so that one calibration serves both. */
#define ALLOWANCE 0.85F

EMBEDDED_FILE(bias);

/* The axes give the part of the speech's gap that the other two do not explain. Along each, owners
 * on any microphone have a variance of 1, and strangers of 1 / its share. */
typedef struct {
    float axes[CEPSTRA][GAPS][CEPSTRA], shares[CEPSTRA];
} bias_weights;

bool spkv_bias_cost_fits(const spkv_context *context) {
    return context->model->fingerprint == spkv_data_bias[0] &&
           context->model->dimension == DIMENSION;
}

/* The mean gap within the cells that both sides use, each by how well they both know it. */
static void match_sounds(const float *enrolled, const float *heard, uint32_t cells, float *gap) {
    float total = 1;
    for (uint32_t w = 0; w < cells; w++, enrolled += STRIDE, heard += STRIDE) {
        float own = enrolled[STRIDE - 1], other = heard[STRIDE - 1], share = 1 / (own + other + 1);
        total += share * own * other;
        for (int d = 0; d < CEPSTRA; d++)
            gap[d] += share * (own * heard[d + 1] - other * enrolled[d + 1]);
    }
    for (int d = 0; d < CEPSTRA; d++) gap[d] /= total;
}

static float mean_in(const channel_record *record, int index) {
    return record->sums[index] / record->frames[COMPENSATE_BIAS];
}

float spkv_bias_cost(const spkv_context *context, const channel_record *enrolled,
                     const channel_record *heard) {
    const bias_weights *weights = (const void *)(spkv_data_bias + 1);
    float gaps[GAPS][CEPSTRA] = {0};
    for (int d = 1; d < DIMENSION; d++) {
        gaps[SPEECH_GAP][d - 1] = mean_in(enrolled, d) - mean_in(heard, d);
        gaps[SILENCE_GAP][d - 1] = mean_in(heard, DIMENSION + d) - mean_in(enrolled, DIMENSION + d);
    }
    match_sounds(enrolled->sums + 2 * DIMENSION, heard->sums + 2 * DIMENSION,
                 context->model->mixtures, gaps[MATCHED_GAP]);
    float as_owner = CEPSTRA, as_stranger = CEPSTRA;
    for (int axis = 0; axis < CEPSTRA; axis++) {
        float along = 0;
        for (int gap = 0; gap < GAPS; gap++)
            for (int d = 0; d < CEPSTRA; d++) along += weights->axes[axis][gap][d] * gaps[gap][d];
        as_owner += along * along;
        as_stranger += along * along * weights->shares[axis];
    }
    /* The ratio of two Student's t densities, so that a strange microphone costs only so much. */
    float cost = WEIGHT * logf(as_owner / as_stranger) - ALLOWANCE;
    return cost < 0 ? 0 : cost;
}
