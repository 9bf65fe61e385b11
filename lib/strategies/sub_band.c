/* The four strategies of Kim, Ji and Kim's sub-band paper, whose equations the comments cite.
 * They differ only in which likelihoods they compare, so they share everything else. */
#include <math.h>
#include <string.h>

#include "strategies/channel.h"

typedef struct {
    bool multi_band, per_band, selection;
} method;

enum {
    RELEVANCE,
    ADAPT,
    FRAMES,
    COMPENSATION,
    NOISE_DETECTOR,
    FRAME_SNR,
    SELECTION,
    UNRELIABLE,
    NOISE_RELEVANCE,
    NOISE_WEIGHTING,
    OPTION_COUNT
};
enum { SELECT_PER_BAND, SELECT_WHOLE_VECTOR, SELECT_BOTH };
enum { SUBSTITUTE, DROP };

/* Each strategy takes the options up to the first that it has no use for. */
static const spkv_option_info options[OPTION_COUNT] = {
    NUMBER_OPTION("relevance", 8, 0.01, 1000, "frames at which a speaker's own data weighs half"),
    CHOICE_OPTION("adapt", ADAPT_ALL, "all|means", "what MAP adapts"),
    CHOICE_OPTION("frames", KEEP_SPEECH, "speech|all",
                  "with 'all', the pauses around speech count too"),
    COMPENSATION_OPTION(COMPENSATE_NONE),
    CHOICE_OPTION("noise-detector", NOISE_FROM_QUIETEST, "quietest|first-frames",
                  "how noise is found"),
    NUMBER_OPTION("frame-snr", 0, 0, 60, "score only frames with this SNR in dB; 0 for all"),
    CHOICE_OPTION("selection", SELECT_BOTH, "per-band|whole-vector|both",
                  "what is judged reliable"),
    CHOICE_OPTION("unreliable", SUBSTITUTE, "substitute|drop", "what becomes of the rest"),
    NUMBER_OPTION("noise-relevance", 2, 0.01, 1000, "the same as relevance, for the noise model"),
    NUMBER_OPTION("noise-weighting", 3, 0, 1000,
                  "a band with this many times the noise's power weighs half"),
};

/* The share of frames that is scored however few pass "frame-snr". */
#define LEAST_SELECTED 0.2F

static const method *method_of(const spkv_context *context) { return context->user_data; }

/* An option that a strategy does not take reads as 0. */
static int choice(const spkv_context *context, int option) { return (int)context->options[option]; }

/* A stream is one likelihood for each frame. Those of the bands come first, then the whole
 * vector's. */
static uint32_t band_streams(const spkv_context *context) {
    bool per_band =
        method_of(context)->per_band && choice(context, SELECTION) != SELECT_WHOLE_VECTOR;
    return per_band ? context->model->bands : 0;
}

static uint32_t streams(const spkv_context *context) {
    return band_streams(context) +
           (!band_streams(context) || choice(context, SELECTION) == SELECT_BOTH);
}

static void score_streams(const spkv_context *context, const gmm *model, const float *rows,
                          int count, float *likelihoods) {
    const strategy_context *own = inside(context);
    uint32_t bands = band_streams(context);
    spkv_gmm_score(model, own->kernels, rows, (size_t)count, (int)bands, likelihoods, own->work);
    if (streams(context) > bands)
        spkv_gmm_score(model, own->kernels, rows, (size_t)count, 1, likelihoods + bands * count,
                       own->work);
}

/* Likelihoods that do not depend on the claimed speaker, for each stream in turn. */
typedef struct {
    float *ubm, *noise;
} background;

static background background_at(const spkv_context *context, const void *memory) {
    return (background){(float *)memory, (float *)memory + MAX_ROWS * streams(context)};
}

static background background_in(const spkv_context *context, const void *state) {
    return background_at(context, (const char *)state + recording_size(context->model));
}

static float *weights_in(const spkv_context *context, const void *state) {
    return background_in(context, state).noise + MAX_ROWS * streams(context);
}

static spkv_status plan(const spkv_context *context, spkv_plan *sizes) {
    const spkv_model *model = inside(context)->model;
    const spkv_model_info *info = context->model;
    if (model->kind != MODEL_MIXTURE || (info->bands > 1) != method_of(context)->multi_band)
        return SPKV_ERROR_MISMATCH;
    uint32_t likelihoods = MAX_ROWS * streams(context),
             statistics = (uint32_t)statistics_floats(&model->mixture);
    sizes->state = recording_size(info) + sizeof(float) * 3 * likelihoods;
    sizes->scratch = sizeof(float) * (likelihoods + MAX_ROWS * info->dimension + statistics);
    if (choice(context, COMPENSATION) != COMPENSATE_NONE)
        sizes->scratch += sizeof(float) * (MAX_NOISE_ROWS * info->dimension + 2 * likelihoods);
    sizes->payload = sizeof(float) * (channel_floats(info) + statistics);
    return SPKV_OK;
}

typedef struct {
    float *speaker, *rows, *statistics;
    /* Only with a compensation. */
    float *noise_rows;
    background shifted;
} workspace;

static workspace workspace_of(const spkv_context *context) {
    workspace room = {.speaker = context->scratch};
    room.rows = room.speaker + MAX_ROWS * streams(context);
    room.statistics = room.rows + MAX_ROWS * context->model->dimension;
    if (choice(context, COMPENSATION) == COMPENSATE_NONE) return room;
    room.noise_rows = room.statistics + statistics_floats(&inside(context)->model->mixture);
    room.shifted =
        background_at(context, room.noise_rows + MAX_NOISE_ROWS * context->model->dimension);
    return room;
}

static void feed(const spkv_context *context, void *state, const spkv_frames *frames) {
    spkv_recording_feed(state, context, frames, choice(context, NOISE_DETECTOR),
                        context->options[FRAME_SNR] > 0);
}

static spkv_status score_adapted(const spkv_context *context, const float *statistics,
                                 int relevance, adaptation kind, const float *rows, int count,
                                 float *likelihoods) {
    strategy_context *own = inside(context);
    if (!spkv_gmm_adapt(&own->model->mixture, statistics, (float)context->options[relevance], kind,
                        &own->adapted))
        return SPKV_ERROR_DAMAGED;
    score_streams(context, &own->adapted, rows, count, likelihoods);
    return SPKV_OK;
}

static float least_snr(const spkv_context *context, const recording *kept) {
    if (context->options[FRAME_SNR] == 0) return 0;
    float least = powf(10, (float)context->options[FRAME_SNR] / 10);
    for (int step = 0; step < 64; step++, least *= 0.7F) {
        int passed = 0;
        for (int t = 0; t < kept->count; t++) passed += kept->notes[t].snr >= least;
        if ((float)passed >= LEAST_SELECTED * (float)kept->count) return least;
    }
    return 0;
}

/* Cepstra say nothing of level, so a frame that the noise model has not claimed may still be mostly
 * noise. With selection, each counts as far as its band stands above the noise. */
static void find_weights(const spkv_context *context, const recording *kept, float *weights) {
    uint32_t bands = context->model->bands;
    const float *powers = band_powers_of(kept, context->model);
    float snr = least_snr(context, kept), factor = (float)context->options[NOISE_WEIGHTING];
    for (uint32_t s = 0; s < streams(context); s++, weights += kept->count) {
        uint32_t first = s < band_streams(context) ? s : 0,
                 end = s < band_streams(context) ? s + 1 : bands;
        float noise = 0;
        for (uint32_t b = first; b < end; b++) noise += factor * kept->noise_band_powers[b];
        for (int t = 0; t < kept->count; t++) {
            float power = 1e-30F;
            for (uint32_t b = first; b < end; b++) power += powers[t * bands + b];
            weights[t] = kept->notes[t].snr >= snr ? power / (power + noise) : 0;
        }
    }
}

static void find_background(const spkv_context *context, const recording *kept, const float *rows,
                            const float *noise_rows, background out) {
    score_streams(context, &inside(context)->model->mixture, rows, kept->count, out.ubm);
    if (!method_of(context)->selection) return;
    float *statistics = workspace_of(context).statistics;
    memset(statistics, 0, sizeof *statistics * statistics_floats(&inside(context)->model->mixture));
    spkv_gmm_accumulate(context, noise_rows, (uint32_t)kept->noise_count, statistics);
    adaptation kind = choice(context, ADAPT) == ADAPT_ALL ? ADAPT_NOISE : ADAPT_MEANS;
    score_adapted(context, statistics, NOISE_RELEVANCE, kind, rows, kept->count, out.noise);
}

static void conclude(const spkv_context *context, void *state) {
    spkv_recording_conclude(state, context, choice(context, FRAMES));
    find_weights(context, state, weights_in(context, state));
    if (choice(context, COMPENSATION) == COMPENSATE_NONE)
        find_background(context, state, features_of(state), noise_rows_of(state, context->model),
                        background_in(context, state));
}

static void enroll(const spkv_context *context, const void *state, void *payload) {
    spkv_channel_enroll(context, state, choice(context, COMPENSATION), payload,
                        workspace_of(context).rows);
}

/* Eq. 4 to 6, or with selection eq. 7 to 16. */
static double mean_ratio(const spkv_context *context, const recording *kept, const float *speaker,
                         background others) {
    bool selection = method_of(context)->selection, drop = choice(context, UNRELIABLE) == DROP;
    const float *weights = weights_in(context, kept);
    float sum = 0, counted = 0;
    for (uint32_t i = 0; i < streams(context) * (uint32_t)kept->count; i++) {
        float noise = selection ? others.noise[i] : -INFINITY;
        float weight = drop && noise > MIN(speaker[i], others.ubm[i]) ? 0 : weights[i];
        sum += weight * (MAX(speaker[i], noise) - MAX(others.ubm[i], noise));
        counted += weight;
    }
    return (double)sum * streams(context) / MAX(counted, 1.0F);
}

static spkv_status score(const spkv_context *context, const void *state, const void *payload,
                         double *result) {
    const recording *kept = state;
    int dimension = (int)context->model->dimension, compensation = choice(context, COMPENSATION);
    channel_shift channel;
    TRY(spkv_channel_shift(context, kept, compensation, payload, &channel));
    workspace room = workspace_of(context);
    const float *rows = features_of(kept);
    background others = background_in(context, state);
    if (compensation != COMPENSATE_NONE) {
        spkv_shift_rows(rows, kept->count, dimension, channel.shift, room.rows);
        spkv_shift_rows(noise_rows_of(kept, context->model), kept->noise_count, dimension,
                        channel.shift, room.noise_rows);
        rows = room.rows;
        others = room.shifted;
        find_background(context, kept, rows, room.noise_rows, others);
    }
    TRY(score_adapted(context, (const float *)payload + channel_floats(context->model), RELEVANCE,
                      (adaptation)choice(context, ADAPT), rows, kept->count, room.speaker));
    /* Selection would hide a NaN. */
    if (!spkv_all_finite(room.speaker, (size_t)kept->count * streams(context)))
        return SPKV_ERROR_DAMAGED;
    *result = mean_ratio(context, kept, room.speaker, others);
    return SPKV_OK;
}

#define STRATEGY(title, model_name, options_taken, ...)                                            \
    {                                                                                              \
        .size = sizeof(spkv_strategy), .version = 1, .name = (title),                              \
        .payload_name = (model_name), .model = (model_name), .options = options,                   \
        .option_count = (options_taken), .user_data = (void *)&(const method){__VA_ARGS__},        \
        .plan = plan, .feed = feed, .conclude = conclude, .enroll = enroll, .score = score         \
    }

const spkv_strategy spkv_full_band_strategy =
    STRATEGY("full-band", "full-band", NOISE_DETECTOR, .multi_band = false);
const spkv_strategy spkv_feature_recombination_strategy =
    STRATEGY("feature-recombination", "multi-band", SELECTION, .multi_band = true);
const spkv_strategy spkv_modified_recombination_strategy = STRATEGY(
    "modified-recombination", "multi-band", SELECTION, .multi_band = true, .per_band = true);
const spkv_strategy spkv_reliable_selection_strategy =
    STRATEGY("reliable-selection", "multi-band", OPTION_COUNT, .multi_band = true, .per_band = true,
             .selection = true);
