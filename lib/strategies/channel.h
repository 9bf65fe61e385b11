/* Compensating for the microphone by shifting the cepstra, for any strategy with mixtures. */
#ifndef SPKV_STRATEGIES_CHANNEL_H
#define SPKV_STRATEGIES_CHANNEL_H

#include "strategies/recording.h"

enum { COMPENSATE_NONE, COMPENSATE_CMS, COMPENSATE_BIAS, COMPENSATIONS };

#define COMPENSATION_OPTION(default_value)                                                         \
    CHOICE_OPTION("compensation", default_value, "none|cms|bias", "for a change of microphone")

/* The start of a payload: sums over the enrolled frames, so that they add. */
typedef struct {
    float frames[COMPENSATIONS]; /* by how they were compensated */
    float sums[];                /* of the bias, then of the silence cepstrum */
} channel_record;

static inline uint32_t channel_floats(const spkv_model_info *model) {
    return COMPENSATIONS + 2 * model->dimension;
}

typedef struct {
    float shift[MAX_FILTERS]; /* to add to each row before scoring it against the enrolment */
    float voice[MAX_FILTERS]; /* the part of that which gives the voice back */
    float unexplained; /* the squared gap between the means that stays, in cells' variances */
} channel_shift;

/* Fills `record`, and after it the mixture's statistics of the compensated rows, which it puts in
 * `rows`. */
void spkv_channel_enroll(const spkv_context *context, const recording *kept, int compensation,
                         channel_record *record, float *rows);
spkv_status spkv_channel_shift(const spkv_context *context, const recording *kept, int compensation,
                               const channel_record *record, channel_shift *out);
void spkv_shift_rows(const float *rows, int count, int dimension, const float *shift, float *out);

#endif
