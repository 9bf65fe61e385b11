/* Times the library on one recording, and prints "name<TAB>value" for run.py to set beside the
 * peers. usage: bench [KERNELS]. Unless a name says otherwise, a value is nanoseconds per 10 ms of
 * audio. */
#include "gmm/em.h"
#include "model/model.h"
#include "timing.h"

enum { CLIP_SECONDS = 4 };

static char settings[64];
static int kernel_choice;

typedef struct {
    spkv_audio_format format;
    const char *bytes;
    size_t count, stride;
} pcm;

static pcm in_16_bits(sound clip, uint32_t channels) {
    int16_t *words = scratch(clip.count * channels, sizeof *words);
    for (size_t i = 0; i < clip.count * channels; i++)
        words[i] = (int16_t)lrintf(clip.samples[i / channels] * 32767);
    return (pcm){{sizeof(spkv_audio_format), clip.rate, channels, SPKV_S16},
                 (char *)words,
                 clip.count,
                 2 * (size_t)channels};
}

static size_t frames_of(pcm audio) { return audio.count * 100 / audio.format.rate; }

static void feed(spkv_session *session, pcm audio, size_t first, size_t count) {
    OK(spkv_session_feed, session, audio.bytes + first * audio.stride, count);
}

/* Cuts the audio into clips, and takes each from samples to a decision. */
static void decide_clips(spkv_session *session, const spkv_voiceprint *claim, pcm audio,
                         size_t clip, size_t chunk, bool reading) {
    spkv_result result = {.size = sizeof result};
    for (size_t start = 0; start + clip <= audio.count; start += clip) {
        OK(spkv_session_reset, session);
        for (size_t done = 0; done < clip; done += chunk) {
            feed(session, audio, start + done, chunk);
            if (reading) OK(spkv_session_verify, session, claim, &result);
        }
        OK(spkv_session_finish, session);
        OK(spkv_session_verify, session, claim, &result);
    }
}

static void time_decisions(const char *name, const char *strategy, pcm audio, size_t seconds,
                           size_t chunk_ms, bool reading) {
    const spkv_setup *setup = setup_of(spkv_strategy_find(strategy), settings);
    spkv_voiceprint *claim = enroll_speaker(setup, READER);
    spkv_session *session;
    OK(spkv_session_create, setup, &audio.format, &session);
    size_t clip = seconds * audio.format.rate,
           chunk = chunk_ms ? chunk_ms * audio.format.rate / 1000 : clip;
    TIME(name, frames_of(audio), decide_clips(session, claim, audio, clip, chunk, reading));
    spkv_session_free(session);
    spkv_voiceprint_free(claim);
}

static float *time_features(const char *name, const char *options, pcm audio) {
    char all[256];
    snprintf(all, sizeof all, "%s %s", settings, options);
    spkv_extractor *extractor;
    OK(spkv_extractor_create, NULL, options_of(all), &audio.format, &extractor);
    uint64_t capacity = spkv_extractor_capacity(extractor, audio.count), rows;
    float *features =
        scratch((size_t)capacity * spkv_extractor_dimension(extractor), sizeof(float));
    TIME(name, frames_of(audio),
         OK(spkv_extractor_feed, extractor, audio.bytes, audio.count, features, NULL, capacity,
            &rows));
    spkv_extractor_free(extractor);
    return features;
}

static void time_mixtures(const float *rows, size_t count) {
    spkv_model *model;
    OK(spkv_model_builtin, "full-band", &model);
    const gmm *ubm = &model->mixture;
    const kernel_set *kernels = spkv_kernels(kernel_choice);
    float *work = scratch(spkv_gmm_work_floats(ubm), sizeof(float)),
          *out = scratch(count + statistics_floats(ubm), sizeof(float));
    TIME("likelihood", count, spkv_gmm_score(ubm, kernels, rows, count, 1, out, work));
    TIME("em-pass", count, spkv_gmm_add_statistics(ubm, kernels, rows, count, out, work));
    enum { COPIES = 20 };
    float *many = scratch(COPIES * count * ubm->dimension, sizeof(float));
    for (size_t i = 0; i < COPIES * count * ubm->dimension; i++)
        many[i] = rows[i % (count * ubm->dimension)];
    gmm trained = spkv_gmm_place(ubm, scratch(spkv_gmm_floats(ubm), sizeof(float)));
    for (size_t threads = 1; threads <= 2; threads++)
        TIME(
            threads == 1 ? "em-training-1-thread" : "em-training-2-threads", COPIES * count,
            OK(spkv_em_train, (&(em_job){kernels, many, COPIES * count, threads, 1, 4}), &trained));
    spkv_model_free(model);
}

static void time_network(const float *powers, size_t count) {
    enum { FRAMES = 100 * CLIP_SECONDS };
    spkv_model *model;
    OK(spkv_model_builtin, "embedding", &model);
    const network *net = &model->net;
    void *memory = scratch(net->arena, 1);
    double *sums = scratch(pooled_sum_count(net), sizeof *sums);
    float embedding[MAX_EMBEDDING];
    count -= count % FRAMES;
    TIME(
        "network", count, for (size_t t = 0; t + FRAMES <= count; t += FRAMES) {
            spkv_network_pool(net, spkv_kernels(kernel_choice), powers + t * net->filters, FRAMES,
                              false, sums, memory);
            spkv_network_embed(net, spkv_kernels(kernel_choice), sums, embedding, memory);
        });
    spkv_model_free(model);
}

static void time_setting_up(pcm audio) {
    spkv_session *session;
    double start = now();
    OK(spkv_session_create, setup_of(NULL, settings), &audio.format, &session);
    printf("first-session-us\t%.0f\n", (now() - start) / 1e3);
    spkv_session_free(session);
}

static void time_enrollment_and_an_hour(pcm audio) {
    const spkv_setup *setup = setup_of(NULL, settings);
    TIME("enrollment", 1537, spkv_voiceprint_free(enroll_speaker(setup, READER)));
    spkv_session *session;
    OK(spkv_session_create, setup, &audio.format, &session);
    size_t repeats = 360000 / frames_of(audio), before = memory_in_use();
    double start = now();
    for (size_t i = 0; i < repeats; i++) feed(session, audio, 0, audio.count);
    double elapsed = now() - start;
    size_t growth = memory_in_use() - before;
    printf("one-hour\t%.1f\none-hour-growth-bytes\t%zu\n",
           elapsed / (double)(repeats * frames_of(audio)), growth);
    spkv_session_free(session);
}

static uint8_t to_ulaw(float sample) {
    int magnitude = (int)fminf(fabsf(sample) * 32768 + 132, 32767), segment = 0;
    while (magnitude >> (segment + 8)) segment++;
    return (uint8_t) ~((sample < 0) << 7 | segment << 4 | (magnitude >> (segment + 3) & 15));
}

static int rising(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static void time_call_centre(sound narrow) {
    enum { CALLS = 500, CALL_PACKET = 160, PACKETS = 500 };
    uint8_t *codes = scratch(narrow.count, 1);
    for (size_t i = 0; i < narrow.count; i++) codes[i] = to_ulaw(narrow.samples[i]);
    static spkv_session *calls[CALLS];
    float *times = scratch((size_t)CALLS * PACKETS, sizeof *times);
    const spkv_setup *setup = setup_of(NULL, settings);
    size_t before = memory_in_use();
    for (int i = 0; i < CALLS; i++)
        OK(spkv_session_create, setup, (&(spkv_audio_format){16, 8000, 1, SPKV_ULAW}), &calls[i]);
    printf("call-bytes\t%zu\n", (memory_in_use() - before) / CALLS);
    double total = 0;
    for (size_t packet = 0; packet < PACKETS; packet++)
        for (size_t i = 0; i < CALLS; i++) {
            double start = now();
            OK(spkv_session_feed, calls[i], codes + (packet + i) * CALL_PACKET, CALL_PACKET);
            total += times[packet * CALLS + i] = (float)(now() - start);
        }
    qsort(times, (size_t)CALLS * PACKETS, sizeof *times, rising);
    printf("calls\t%.1f\ncall-packet-99.9-us\t%.0f\ncall-worst-packet-us\t%.0f\n",
           total / (2.0 * CALLS * PACKETS), times[CALLS * PACKETS / 1000 * 999] / 1e3,
           times[CALLS * PACKETS - 1] / 1e3);
    for (int i = 0; i < CALLS; i++) spkv_session_free(calls[i]);
}

int main(int count, char **words) {
    const char *name = count > 1 ? words[1] : "auto";
    snprintf(settings, sizeof settings, "kernels=%s", name);
    while (strcmp(name, "auto") != 0 &&
           (!spkv_kernels(kernel_choice) || strcmp(spkv_kernels(kernel_choice)->name, name) != 0))
        if (++kernel_choice == KERNELS_END) return 77;
    sound all = silence(0);
    for (int i = 0; i < 2 * CLIPS_EACH; i++)
        all = joined(all, speech(i / CLIPS_EACH, i % CLIPS_EACH));
    all.count = 32 * (size_t)16000;
    sound narrow = resampled(all, 8000);
    pcm at_8k = in_16_bits(narrow, 1), at_16k = in_16_bits(all, 1);
    time_setting_up(at_16k);
    time_mixtures(time_features("mfcc-8k", "", at_8k), frames_of(at_8k) - 40);
    time_features("mfcc-16k", "filters=48 cepstra=47 high-hz=7600", at_16k);
    time_network(time_features("mel-16k", "features=mel filters=64 low-hz=40 high-hz=7600", at_16k),
                 frames_of(at_16k) - 40);
    const spkv_strategy *strategy;
    EACH_STRATEGY (strategy)
        time_decisions(strategy->name, strategy->name,
                       strategy->embed || strcmp(strategy->model, "codebook") == 0 ? at_16k : at_8k,
                       CLIP_SECONDS, 0, false);
    time_decisions("chunks-10ms", "embedding", at_16k, CLIP_SECONDS, 10, false);
    time_decisions("chunks-20ms", "embedding", at_16k, CLIP_SECONDS, 20, false);
    time_decisions("reading-100ms", "embedding", at_16k, CLIP_SECONDS, 100, true);
    time_decisions("reading-100ms-32s", "embedding", at_16k, 32, 100, true);
    time_decisions("one-second", "embedding", at_16k, 1, 0, false);
    static const uint32_t rates[] = {8000, 16000, 44100, 48000};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        sound other = resampled(all, rates[i]);
        for (uint32_t channels = 1; channels <= 2; channels++) {
            char label[32];
            snprintf(label, sizeof label, "rate-%ux%u", rates[i], channels);
            time_decisions(label, "embedding", in_16_bits(other, channels), CLIP_SECONDS, 0, false);
        }
    }
    static const float gains[] = {0, 1e-3F, 1e-8F, 1e-20F};
    for (size_t i = 0; i < COUNT_OF(gains); i++) {
        char label[32];
        snprintf(label, sizeof label, "gain-%g", gains[i]);
        time_decisions(label, "embedding",
                       (pcm){format_of(all), (char *)scaled(all, gains[i], 0).samples, all.count,
                             sizeof(float)},
                       CLIP_SECONDS, 0, false);
    }
    time_enrollment_and_an_hour(at_16k);
    time_call_centre(narrow);
    return 0;
}
