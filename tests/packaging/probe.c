/* probe VOICEPRINT RAW...: what a build of the library makes of 16 kHz audio, and of a NaN. */
#include <spkv.h>
#include <stdio.h>
#include <string.h>

static size_t read_file(const char *path, void *data, size_t capacity) {
    FILE *file = fopen(path, "rb");
    if (!file) return 0;
    size_t size = fread(data, 1, capacity, file);
    fclose(file);
    return size;
}

static spkv_status verify(const spkv_voiceprint *voiceprint, int encoding, const void *samples,
                          size_t count) {
    spkv_audio_format format = {sizeof format, 16000, 1, encoding};
    spkv_result result = {sizeof result};
    spkv_session *session;
    spkv_status status = spkv_session_create(NULL, &format, &session, NULL);
    if (!status) status = spkv_session_feed(session, samples, count, NULL);
    if (!status) status = spkv_session_finish(session, NULL);
    if (!status) status = spkv_session_verify(session, voiceprint, &result, NULL);
    if (!status) printf("%s %f\n", spkv_decision_name(result.decision), result.raw_score);
    spkv_session_free(session);
    return status;
}

int main(int argc, char **argv) {
    static int16_t data[1 << 18];
    spkv_voiceprint *voiceprint;
    if (argc < 2) return 2;
    size_t size = read_file(argv[1], data, sizeof data);
    if (spkv_voiceprint_from_bytes(data, size, &voiceprint, NULL)) return 2;
    for (int i = 2; i < argc; i++)
        if (verify(voiceprint, SPKV_S16, data, read_file(argv[i], data, sizeof data) / 2)) return 2;

    const uint32_t not_a_number = 0x7fc00000;
    float samples[100] = {0};
    memcpy(&samples[50], &not_a_number, sizeof not_a_number);
    printf("nan %d\n", verify(voiceprint, SPKV_F32, samples, 100) == SPKV_ERROR_AUDIO);

    spkv_store *store;
    printf("store %d\n", spkv_store_open(NULL, SPKV_STORE_CREATE, &store, NULL) == SPKV_OK);
    printf("kernels %s\n", spkv_kernels_name());
    spkv_store_free(store);
    spkv_voiceprint_free(voiceprint);
    return 0;
}
