/* The pass-phrase verifier of the bias paper. docs/methods.md gives the choices that it left open.
 */
#include <math.h>
#include <string.h>

#include "strategies/bias_cost.h"

enum { COMPENSATION, RELEVANCE, IMPOSTOR_WEIGHT, OPTION_COUNT };

static const spkv_option_info options[OPTION_COUNT] = {
    COMPENSATION_OPTION(COMPENSATE_BIAS),
    NUMBER_OPTION("relevance", 1, 0.01, 1000, "frames at which a speaker's own data weighs half"),
    NUMBER_OPTION("impostor-weight", 0.2, 0, 1,
                  "share of the enrolment's threshold that is subtracted"),
};

#define SCATTER_PRIOR_FRAMES 50.0F
#define LEAST_CELL_FRAMES 0.5F
#define PHRASE_SHARE 0.6F
/* A sound that the enrolment lacks must not outweigh the rest. */
#define LEAST_RATIO (-2.0F)
#define UNEXPLAINED_COST 0.3
/* Of the voice in the bias, which the frames then do not get back. */
#define WEIGHED_SHARE 0.5F
/* Weighing was fitted to pass phrases, and does not help longer speech. */
#define MOST_WEIGHED_FRAMES 200

/* Followed by a channel record, and the statistics of each cell of the universal codebook. */
typedef struct {
    float impostor_mean, impostor_deviation;
    float sums[];
} codebook_payload;

static const gmm *ubm_of(const spkv_context *context) { return &inside(context)->model->mixture; }

static int compensation_of(const spkv_context *context) {
    return (int)context->options[COMPENSATION];
}

static size_t summed_floats(const spkv_context *context) {
    return channel_floats(context->model) + statistics_floats(ubm_of(context));
}

static bool weighs_bias(const spkv_context *context) {
    return compensation_of(context) == COMPENSATE_BIAS && spkv_bias_cost_fits(context);
}

/* If the bias is weighed, a concluded state ends with what enrolling it would record. */
static channel_record *heard_in(const spkv_context *context, const void *state) {
    return (channel_record *)((char *)state + recording_size(context->model));
}

/* The energy term's bias is about 0 and goes unused, so its sum counts the frames that were
 * enrolled to be weighed. A voiceprint of release 1.0 thus scores as it always did. */
static bool is_for_weighing(const channel_record *record) {
    return 2 * record->sums[0] > record->frames[COMPENSATE_BIAS];
}

static size_t most_rows(const spkv_context *context) {
    const impostor_set *impostors = &inside(context)->model->impostors;
    return (size_t)MAX(impostors->count * impostors->rows, MAX_ROWS);
}

static float *room_for_rows(const spkv_context *context) {
    return (float *)context->scratch + 2 * most_rows(context);
}

static spkv_status plan(const spkv_context *context, spkv_plan *sizes) {
    if (inside(context)->model->kind != MODEL_CODEBOOK) return SPKV_ERROR_MISMATCH;
    sizes->state = recording_size(context->model);
    if (weighs_bias(context)) sizes->state += (uint32_t)(sizeof(float) * summed_floats(context));
    sizes->scratch =
        (uint32_t)(sizeof(float) * most_rows(context) * (context->model->dimension + 2));
    sizes->payload = (uint32_t)(sizeof(codebook_payload) + sizeof(float) * summed_floats(context));
    return SPKV_OK;
}

static void feed(const spkv_context *context, void *state, const spkv_frames *frames) {
    spkv_recording_feed(state, context, frames, NOISE_FROM_QUIETEST, false);
}

/* The end points are where the VAD finds speech. */
static void conclude(const spkv_context *context, void *state) {
    spkv_recording_conclude(state, context, KEEP_SPEECH);
    if (weighs_bias(context))
        spkv_channel_enroll(context, state, COMPENSATE_BIAS, heard_in(context, state),
                            room_for_rows(context));
}

/* How widely the speaker's frames scatter within the cells, as a multiple of the UBM's scatter.
 * A dimension in which they are steady weighs more. */
static void weigh_dimensions(const gmm *ubm, const float *statistics, float *scatter) {
    int dimension = ubm->dimension;
    float freedom = SCATTER_PRIOR_FRAMES;
    for (int d = 0; d < dimension; d++) scatter[d] = SCATTER_PRIOR_FRAMES;
    for (int w = 0; w < ubm->mixtures; w++, statistics += statistics_stride(ubm)) {
        float count = statistics[2 * dimension];
        if (count < 2) continue;
        freedom += count - 1;
        for (int d = 0; d < dimension; d++)
            scatter[d] +=
                MAX(statistics[dimension + d] - statistics[d] * statistics[d] / count, 0.0F) /
                ubm->variances[w * dimension + d];
    }
    for (int d = 0; d < dimension; d++) scatter[d] /= freedom;
}

/* Gaussians on the personal codebook, which has one vector for each cell that the speaker uses. */
static gmm speaker_model(const spkv_context *context, const float *statistics, float frames) {
    const gmm *ubm = ubm_of(context);
    int dimension = ubm->dimension;
    float scatter[MAX_FILTERS] = {0}, relevance = (float)context->options[RELEVANCE];
    weigh_dimensions(ubm, statistics, scatter);
    gmm own = inside(context)->adapted;
    own.mixtures = 0;
    for (int w = 0; w < ubm->mixtures; w++, statistics += statistics_stride(ubm)) {
        float count = statistics[2 * dimension];
        if (count < LEAST_CELL_FRAMES) continue;
        int i = own.mixtures++;
        own.weights[i] = count / frames;
        for (int d = 0; d < dimension; d++) {
            own.means[i * dimension + d] =
                (statistics[d] + relevance * ubm->means[w * dimension + d]) / (count + relevance);
            own.variances[i * dimension + d] = ubm->variances[w * dimension + d] * scatter[d];
        }
    }
    spkv_gmm_pack(&own);
    return own;
}

/* Gaussians on the universal codebook, weighted towards the phrase, so that saying it earns little.
 */
static gmm ubm_model(const spkv_context *context, const float *statistics, float frames) {
    const gmm *ubm = ubm_of(context);
    gmm own = inside(context)->adapted;
    for (int w = 0; w < ubm->mixtures; w++) {
        float count = statistics[(w + 1) * statistics_stride(ubm) - 1];
        own.weights[w] = PHRASE_SHARE * count / frames + (1 - PHRASE_SHARE) * ubm->weights[w];
    }
    memcpy(own.means, ubm->means, sizeof(float) * ubm->mixtures * ubm->dimension);
    memcpy(own.variances, ubm->variances, sizeof(float) * ubm->mixtures * ubm->dimension);
    spkv_gmm_pack(&own);
    return own;
}

/* Leaves each row's log-likelihood ratio at the start of the scratch memory. */
static float *find_ratios(const spkv_context *context, const codebook_payload *payload,
                          const float *rows, size_t count) {
    const strategy_context *inner = inside(context);
    float *ratios = context->scratch, *ubm = ratios + most_rows(context);
    const float *statistics = payload->sums + channel_floats(context->model);
    float frames = payload->sums[compensation_of(context)];
    gmm model = speaker_model(context, statistics, frames);
    memset(ratios, 0, sizeof *ratios * count);
    if (!model.mixtures) return ratios;
    spkv_gmm_score(&model, inner->kernels, rows, count, 1, ratios, inner->work);
    model = ubm_model(context, statistics, frames);
    spkv_gmm_score(&model, inner->kernels, rows, count, 1, ubm, inner->work);
    for (size_t t = 0; t < count; t++)
        ratios[t] = ratios[t] - ubm[t] < LEAST_RATIO ? LEAST_RATIO : ratios[t] - ubm[t];
    return ratios;
}

static double mean_of(const float *values, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) sum += values[i];
    return sum / count;
}

/* The paper's threshold that is set in advance: how the model's impostors score against this
 * speaker. */
static void note_impostors(const spkv_context *context, codebook_payload *payload) {
    const impostor_set *impostors = &inside(context)->model->impostors;
    int dimension = (int)context->model->dimension, count = impostors->count * impostors->rows;
    float *rows = room_for_rows(context), centre[MAX_FILTERS];
    spkv_gmm_average(ubm_of(context), ubm_of(context)->means, centre);
    for (int t = 0; t < count; t++)
        for (int d = 0; d < dimension; d++)
            rows[t * dimension + d] =
                centre[d] + impostors->scales[d] * (float)impostors->features[t * dimension + d];
    const float *ratios = find_ratios(context, payload, rows, (size_t)count);
    double mean = mean_of(ratios, count), squares = 0;
    for (int i = 0; i < impostors->count; i++)
        squares += pow(mean_of(ratios + i * impostors->rows, impostors->rows) - mean, 2);
    payload->impostor_mean = (float)mean;
    payload->impostor_deviation = (float)sqrt(squares / (impostors->count - 1));
}

static void enroll(const spkv_context *context, const void *state, void *memory) {
    codebook_payload *payload = memory;
    channel_record *record = (channel_record *)payload->sums;
    if (weighs_bias(context)) {
        memcpy(record, heard_in(context, state), sizeof(float) * summed_floats(context));
        float frames = record->frames[COMPENSATE_BIAS];
        if (frames <= MOST_WEIGHED_FRAMES) record->sums[0] = frames;
    } else {
        spkv_channel_enroll(context, state, compensation_of(context), record,
                            room_for_rows(context));
    }
    note_impostors(context, payload);
}

static spkv_status merge(const spkv_context *context, void *memory, double weight,
                         const void *other, double other_weight) {
    codebook_payload *payload = memory;
    for (size_t i = 0; i < summed_floats(context); i++)
        payload->sums[i] = (float)(weight * payload->sums[i] +
                                   other_weight * ((const codebook_payload *)other)->sums[i]);
    if (!spkv_all_finite(payload->sums, summed_floats(context))) return SPKV_ERROR_DAMAGED;
    note_impostors(context, payload);
    return SPKV_OK;
}

static spkv_status score(const spkv_context *context, const void *state, const void *memory,
                         double *result) {
    const codebook_payload *payload = memory;
    const recording *kept = state;
    channel_shift channel;
    if (!spkv_all_finite(memory, 2 + summed_floats(context))) return SPKV_ERROR_DAMAGED;
    const channel_record *enrolled = (const channel_record *)payload->sums;
    TRY(spkv_channel_shift(context, kept, compensation_of(context), enrolled, &channel));
    double cost = UNEXPLAINED_COST * channel.unexplained;
    if (weighs_bias(context) && is_for_weighing(enrolled)) {
        cost = spkv_bias_cost(context, enrolled, heard_in(context, state));
        for (uint32_t d = 0; d < context->model->dimension; d++)
            channel.shift[d] -= WEIGHED_SHARE * channel.voice[d];
    }
    float *rows = room_for_rows(context);
    spkv_shift_rows(features_of(kept), kept->count, (int)context->model->dimension, channel.shift,
                    rows);
    double threshold = payload->impostor_mean + 2.0 * payload->impostor_deviation;
    *result = mean_of(find_ratios(context, payload, rows, (size_t)kept->count), kept->count) -
              cost - context->options[IMPOSTOR_WEIGHT] * threshold;
    return SPKV_OK;
}

const spkv_strategy spkv_bias_compensation_strategy = {.size = sizeof(spkv_strategy),
                                                       .version = 1,
                                                       .name = "bias-compensation",
                                                       .model = "codebook",
                                                       .options = options,
                                                       .option_count = OPTION_COUNT,
                                                       .plan = plan,
                                                       .feed = feed,
                                                       .conclude = conclude,
                                                       .enroll = enroll,
                                                       .merge = merge,
                                                       .score = score};
