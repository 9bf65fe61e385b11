#include "frontend/frontend.h"

#include <math.h>
#include <string.h>

#include "frontend/filters.h"
#include "frontend/lpc.h"
#include "frontend/recipe.h"
#include "frontend/spectrum.h"
#include "frontend/vad.h"

/* Telephone audio has nothing above the cutoff but what its resampler let through. */
static const double range_edges[RANGE_COUNT][2] = {{100, 3800}, {2400, 3400}, {4600, 5600}};

/* What the steps at the ends of that window spread from the voice to above the cutoff. */
#define HAMMING_LEAKAGE 8e-6F

/* Keeps a filter within 60 dB of the frame's mean, below which it holds only rounding noise. */
#define RELATIVE_FLOOR 1e-6F

struct frontend {
    _Alignas(ALIGNMENT) float filtered[MAX_FILTERS * BATCH];
    _Alignas(ALIGNMENT) float cepstra[MAX_FILTERS * BATCH];
    /* The VAD looks one batch ahead, so the two take turns to wait for it. */
    frame_batch batches[2];
    uint64_t next_frame;
    vad_state vad;
    pcm_decoder decoder;

    feature_settings settings;
    const kernel_set *kernels;
    spectrum_plan spectrum;
    filter_bank mel, vad_mel, ranges, transform;
    float *bins;
    recipe_analyser *recipe; /* in place of `mel` */
    size_t margin;           /* samples that it needs on each side of a batch */
    float *buffer, *samples; /* that margin, then from the start of the next frame on */
    size_t buffered, batch_samples;
    batch_sink sink;
    void *receiver;
};

uint64_t spkv_frontend_frame_start(const frontend *front, uint64_t frame) {
    return (frame * front->decoder.format.rate + FRAMES_PER_SECOND / 2) / FRAMES_PER_SECOND;
}

uint64_t spkv_frontend_frame_end(const frontend *front, uint64_t frame) {
    return spkv_frontend_frame_start(front, frame) + (uint64_t)front->spectrum.window;
}

double spkv_frontend_clipped_seconds(const frontend *front) {
    const spkv_audio_format *format = &front->decoder.format;
    return (double)front->decoder.clipped / format->rate /
           (front->decoder.chosen ? 1 : format->channels);
}

spkv_status spkv_frontend_choose_channel(frontend *front, uint32_t channel, spkv_error *error) {
    if (channel > front->decoder.format.channels)
        return FAIL(error, SPKV_ERROR_OPTION, "channel %u is asked for, and the audio has %u",
                    (unsigned)channel, (unsigned)front->decoder.format.channels);
    front->decoder.chosen = channel;
    return SPKV_OK;
}

bool spkv_frontend_mixes_talkers(const frontend *front) {
    return spkv_sides_differ(front->decoder.sides, front->decoder.format.channels);
}

static bool build_tables(frontend *front, int rate) {
    const feature_settings *settings = &front->settings;
    const double *values = settings->values;
    double high_hz = values[FEATURE_HIGH_HZ], preemphasis = values[FEATURE_PREEMPHASIS];
    if (settings->recipe) {
        front->recipe =
            spkv_recipe_create(settings->recipe, settings->filters, rate, front->kernels);
        if (!front->recipe) return false;
        front->margin = (size_t)spkv_recipe_margin(front->recipe);
    }
    if (!spkv_spectrum_init(&front->spectrum, front->kernels, rate, values[FEATURE_FRAME_MS],
                            values[FEATURE_WINDOW] == WINDOW_HANN ? 0.5 : 0.46,
                            fmax(front->recipe ? 0 : high_hz, range_edges[RANGE_ABOVE_CUTOFF][1])))
        return false;
    frequency_grid grid = {front->spectrum.bins, (double)rate / front->spectrum.size, rate / 2.0};
    front->bins = spkv_alloc((size_t)grid.bins * BATCH, sizeof(float));
    front->buffer = spkv_alloc(spkv_frontend_frame_end(front, BATCH) + 2 * (BATCH + front->margin),
                               sizeof(float));
    if (!front->bins || !front->buffer) return false;
    front->samples = front->buffer + front->margin;
    return (front->recipe || spkv_mel_bank(&front->mel, grid, settings->filters,
                                           values[FEATURE_LOW_HZ], high_hz, preemphasis)) &&
           spkv_mel_bank(&front->vad_mel, grid, VAD_FILTERS, VAD_LOW_HZ, VAD_HIGH_HZ,
                         VAD_PREEMPHASIS) &&
           spkv_range_bank(&front->ranges, grid, range_edges, RANGE_COUNT) &&
           (settings->kind != FEATURES_MFCC ||
            spkv_cosine_bank(&front->transform, settings->filters, settings->bands,
                             settings->cepstra)) &&
           (settings->kind != FEATURES_LPCC ||
            spkv_autocorrelation_bank(&front->transform, grid, settings->cepstra, high_hz,
                                      preemphasis));
}

spkv_status spkv_frontend_create(const feature_settings *settings, const kernel_set *kernels,
                                 const spkv_audio_format *format, batch_sink sink, void *receiver,
                                 frontend **front, spkv_error *error) {
    TRY(spkv_pcm_check_format(format, error));
    frontend *made = spkv_alloc(1, sizeof *made);
    if (!made) return FAIL_MEMORY(error);
    made->settings = *settings;
    made->kernels = kernels;
    made->sink = sink;
    made->receiver = receiver;
    if (!spkv_pcm_init(&made->decoder, format) || !build_tables(made, (int)format->rate)) {
        spkv_frontend_free(made);
        return FAIL_MEMORY(error);
    }
    spkv_frontend_reset(made);
    *front = made;
    return SPKV_OK;
}

void spkv_frontend_reset(frontend *front) {
    spkv_pcm_reset(&front->decoder);
    memset(&front->vad, 0, sizeof front->vad);
    front->batches[0].count = front->batches[1].count = 0;
    front->next_frame = front->buffered = 0;
    front->batch_samples = spkv_frontend_frame_end(front, BATCH - 1) + front->margin;
    memset(front->buffer, 0, sizeof(float) * front->margin);
}

void spkv_frontend_free(frontend *front) {
    if (!front) return;
    spkv_pcm_free(&front->decoder);
    spkv_spectrum_free(&front->spectrum);
    spkv_recipe_free(front->recipe);
    void *parts[] = {front->mel.rows,
                     front->vad_mel.rows,
                     front->ranges.rows,
                     front->transform.rows,
                     front->bins,
                     front->buffer,
                     front};
    for (size_t i = 0; i < COUNT_OF(parts); i++) spkv_free(parts[i]);
}

static void apply(const frontend *front, const filter_bank *bank, const float *in, float *out) {
    front->kernels->filter(bank->rows, bank->count, in, out);
}

static void take_floored_logs(const frontend *front, float *powers) {
    int filters = front->settings.filters;
    float floors[BATCH] = {0};
    for (int f = 0; f < filters; f++)
        for (int t = 0; t < BATCH; t++) floors[t] += powers[f * BATCH + t];
    for (int t = 0; t < BATCH; t++)
        floors[t] = floors[t] * (RELATIVE_FLOOR / (float)filters) + 1e-20F;
    for (int f = 0; f < filters; f++)
        for (int t = 0; t < BATCH; t++) powers[f * BATCH + t] += floors[t];
    front->kernels->log(powers, (size_t)filters * BATCH);
}

static void find_features(frontend *front, frame_batch *batch) {
    const feature_settings *settings = &front->settings;
    apply(front, &front->ranges, front->bins, &batch->ranges[0][0]);
    for (int t = 0; settings->values[FEATURE_WINDOW] == WINDOW_HAMMING && t < BATCH; t++)
        batch->ranges[RANGE_ABOVE_CUTOFF][t] -= HAMMING_LEAKAGE * batch->ranges[RANGE_VOICE][t];
    if (front->recipe)
        spkv_recipe_run(front->recipe, front->samples,
                        spkv_frontend_frame_start(front, batch->first), batch->first, batch->count,
                        front->filtered);
    else apply(front, &front->mel, front->bins, front->filtered);
    front->kernels->to_rows(front->filtered, settings->filters, batch->powers);
    if (settings->kind == FEATURES_MEL) return;
    if (settings->kind == FEATURES_LPCC) {
        apply(front, &front->transform, front->bins, front->filtered);
        spkv_lpc_cepstra(front->kernels, front->filtered, settings->cepstra, front->cepstra);
    } else {
        take_floored_logs(front, front->filtered);
    }
    if (settings->kind == FEATURES_MFCC)
        apply(front, &front->transform, front->filtered, front->cepstra);
    front->kernels->to_rows(settings->kind == FEATURES_LOG_MEL ? front->filtered : front->cepstra,
                            settings->dimension, batch->features);
}

/* Analyses the next `count` frames, with silence for the rest of the batch. */
static void run_batch(frontend *front, int count) {
    uint64_t first = front->next_frame, origin = spkv_frontend_frame_start(front, first);
    frame_batch *batch = &front->batches[first / BATCH % 2];
    frame_batch *waiting = &front->batches[1 - first / BATCH % 2];
    batch->first = first;
    batch->count = count;
    if (count) {
        int starts[BATCH] = {0};
        for (int t = 0; t < count; t++)
            starts[t] = (int)(spkv_frontend_frame_start(front, first + t) - origin);
        front->kernels->spectrum(&front->spectrum, front->samples, starts, front->bins);
        find_features(front, batch);
        apply(front, &front->vad_mel, front->bins, front->filtered);
    }
    for (int f = 0; count < BATCH && f < VAD_FILTERS; f++)
        memset(front->filtered + f * BATCH + count, 0, sizeof(float) * (BATCH - count));
    spkv_vad_run(&front->vad, front->kernels, front->filtered, waiting->speech);
    for (int t = 0; t < waiting->count; t++)
        if (waiting->ranges[RANGE_VOICE][t] < SILENCE_POWER) waiting->speech[t] = 0;
    if (waiting->count) front->sink(front->receiver, waiting);
    front->next_frame += BATCH;
}

spkv_status spkv_frontend_feed(frontend *front, const void *samples, uint64_t count,
                               spkv_error *error) {
    uint64_t origin = spkv_frontend_frame_start(front, front->next_frame);
    TRY(spkv_pcm_check(&front->decoder, samples, count, origin + front->buffered, error));
    while (count) {
        size_t part = (size_t)MIN(count, front->batch_samples - front->buffered);
        spkv_pcm_decode(&front->decoder, samples, part, front->samples + front->buffered);
        samples = (const char *)samples + part * front->decoder.stride;
        count -= part;
        front->buffered += part;
        if (front->buffered < front->batch_samples) break;
        run_batch(front, BATCH);
        size_t used = (size_t)(spkv_frontend_frame_start(front, front->next_frame) - origin);
        origin += used;
        front->buffered -= used;
        memmove(front->buffer, front->buffer + used,
                sizeof(float) * (front->margin + front->buffered));
        front->batch_samples =
            spkv_frontend_frame_end(front, front->next_frame + BATCH - 1) + front->margin - origin;
    }
    return SPKV_OK;
}

void spkv_frontend_finish(frontend *front) {
    uint64_t end = spkv_frontend_frame_start(front, front->next_frame) + front->buffered;
    memset(front->samples + front->buffered, 0, sizeof(float) * front->margin);
    int count = 0;
    while (spkv_frontend_frame_end(front, front->next_frame + count) <= end) count++;
    run_batch(front, count);
    if (count) run_batch(front, 0);
}
