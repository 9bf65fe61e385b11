/* Times a model from PCM to a decision, for networks.py.
 * usage: bench_model MODEL KERNELS SAMPLES RUNS, where SAMPLES is a file of 16 kHz 16-bit PCM. */
#include "timing.h"

static double processor_ms(void) { return 1e3 * (double)clock() / CLOCKS_PER_SEC; }

int main(int count, char **words) {
    if (count != 5) return 2;
    char settings[32];
    snprintf(settings, sizeof settings, "kernels=%s", words[2]);
    unsigned char *samples;
    size_t length = read_whole(words[3], &samples) / sizeof(int16_t);
    spkv_audio_format format = {sizeof format, 16000, 1, SPKV_S16};
    spkv_setup setup = *setup_of(NULL, settings);
    spkv_model *model;
    spkv_session *session;

    double start = processor_ms();
    OK(spkv_model_from_file, words[1], &model);
    setup.model = model;
    size_t before = memory_in_use();
    OK(spkv_session_create, &setup, &format, &session);
    printf("ready-ms\t%.2f\n", processor_ms() - start);
    printf("session-bytes\t%zu\n", memory_in_use() - before);
    spkv_session_free(session);

    spkv_voiceprint *voiceprint = enroll_speaker(&setup, READER);
    double fastest = INFINITY;
    for (long run = strtol(words[4], NULL, 10); run > 0; run--) {
        start = processor_ms();
        OK(spkv_session_create, &setup, &format, &session);
        OK(spkv_session_feed, session, samples, length);
        OK(spkv_session_finish, session);
        OK(spkv_session_verify, session, voiceprint, &(spkv_result){.size = sizeof(spkv_result)});
        spkv_session_free(session);
        fastest = fmin(fastest, processor_ms() - start);
    }
    printf("decision-ms\t%.3f\n", fastest);
    spkv_voiceprint_free(voiceprint);
    spkv_model_free(model);
    return 0;
}
