/* A strategy of your own, which trusts each band as far as it stands above its noise. It is
 * enrolled, stored and scored like a built-in one.  usage: own_strategy OWNER CALLER... */
#include <string.h>

#include "common.h"

enum { ROWS = 1000, BANDS = 3, DIMENSION = 18, RELEVANCE = 16 };

/* The first ten seconds of speech. */
typedef struct {
    uint32_t count;
    float features[ROWS][DIMENSION], power[ROWS][BANDS], quietest[BANDS];
} state;

static spkv_status plan(const spkv_context *context, spkv_plan *sizes) {
    if (context->model->bands != BANDS || context->model->dimension != DIMENSION)
        return SPKV_ERROR_MISMATCH;
    sizes->state = sizeof(state);
    sizes->scratch = sizeof(float) * 2 * BANDS * ROWS;
    sizes->payload = sizeof(float) * context->model->mixtures * (2 * DIMENSION + 1);
    return SPKV_OK;
}

static void feed(const spkv_context *context, void *memory, const spkv_frames *frames) {
    state *own = memory;
    uint32_t filters = context->model->filters;
    for (uint32_t t = 0; t < frames->count && own->count < ROWS; t++) {
        float power[BANDS] = {0};
        for (uint32_t f = 0; f < filters; f++)
            power[f * BANDS / filters] += frames->powers[t * filters + f];
        for (int b = 0; b < BANDS; b++)
            if (own->quietest[b] == 0 || power[b] < own->quietest[b]) own->quietest[b] = power[b];
        if (frames->speech[t] < 0.5F) continue;
        memcpy(own->power[own->count], power, sizeof power);
        memcpy(own->features[own->count++], frames->features + t * DIMENSION,
               sizeof *own->features);
    }
}

static void make_payload(const spkv_context *context, const void *memory, void *payload) {
    const state *own = memory;
    spkv_gmm_accumulate(context, (const float *)own->features, own->count, payload);
}

static spkv_status score(const spkv_context *context, const void *memory, const void *payload,
                         double *result) {
    const state *own = memory;
    const float *rows = (const float *)own->features;
    float *speaker = context->scratch, *world = speaker + BANDS * ROWS;
    spkv_gmm_likelihoods(context, NULL, 0, rows, own->count, BANDS, world);
    spkv_status status =
        spkv_gmm_likelihoods(context, payload, RELEVANCE, rows, own->count, BANDS, speaker);
    double sum = 0, total = 1e-9;
    for (uint32_t i = 0; i < BANDS * own->count; i++) {
        double power = own->power[i % own->count][i / own->count];
        double weight = power / (power + 30 * own->quietest[i / own->count]); /* half at 15 dB */
        sum += weight * (speaker[i] - world[i]);
        total += weight;
    }
    *result = sum / total;
    return status;
}

static const spkv_strategy snr_weighted = {.size = sizeof snr_weighted,
                                           .version = 1,
                                           .name = "snr-weighted",
                                           .model = "multi-band",
                                           .plan = plan,
                                           .feed = feed,
                                           .enroll = make_payload,
                                           .score = score};

int main(int count, char **paths) {
    if (count < 3) stop("usage: own_strategy OWNER CALLER...");
    spkv_setup setup = {.size = sizeof setup, .strategy = &snr_weighted};
    spkv_voiceprint *enrolled = enroll(&setup, paths[1]), *stored;
    spkv_store *store;
    check(spkv_store_open(NULL, SPKV_STORE_CREATE, &store, &error));
    check(spkv_store_put(store, "owner", enrolled, NULL, SPKV_PUT_NEW, &error));
    check(spkv_store_get(store, "owner", &stored, NULL, &error));
    for (int i = 2; i < count; i++) {
        spkv_session *session = hear(&setup, paths[i]);
        spkv_result result = {.size = sizeof result};
        check(spkv_session_verify(session, stored, &result, &error));
        printf("%.3f\t%s\n", result.score, paths[i]);
        spkv_session_free(session);
    }
    spkv_voiceprint_free(enrolled);
    spkv_voiceprint_free(stored);
    spkv_store_free(store);
    return 0;
}
