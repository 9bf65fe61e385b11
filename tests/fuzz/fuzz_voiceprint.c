/* Voiceprints and exports, with their checksums repaired. */
#include "exercise.h"

static void try_voiceprint(const spkv_voiceprint *voiceprint) {
    static spkv_session *sessions[16];
    const spkv_strategy *strategy;
    EACH_STRATEGY (strategy) {
        spkv_setup setup = {.size = sizeof setup, .strategy = strategy};
        if (!sessions[index_])
            sessions[index_] =
                hear(&setup, (sound){speech(READER, 0).samples + 16000, 12000, 16000});
        spkv_result result = {.size = sizeof result};
        spkv_status status = spkv_session_verify(sessions[index_], voiceprint, &result, NULL);
        check_result(status, &result);
        if (status == SPKV_ERROR_MISMATCH) continue;
        spkv_voiceprint *changed;
        spkv_enrollment *enrollment;
        spkv_session_adapt(sessions[index_], voiceprint, &changed, NULL);
        spkv_voiceprint_free(changed);
        spkv_enrollment_create(&setup, NULL, &enrollment, NULL);
        spkv_enrollment_resume(enrollment, voiceprint, NULL);
        spkv_enrollment_add_session(enrollment, sessions[index_], NULL);
        spkv_enrollment_free(enrollment);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned char *copy = copy_of(data, size);
    repair_container(copy, size);
    spkv_voiceprint *voiceprint;
    spkv_store *store = NULL;
    if (spkv_voiceprint_from_bytes(copy, size, &voiceprint, NULL) == SPKV_OK)
        try_voiceprint(voiceprint);
    else if (size > 8 && copy[4] == 'X' &&
             spkv_store_open(NULL, SPKV_STORE_CREATE, &store, NULL) == SPKV_OK)
        spkv_store_import(store, copy, size, SPKV_PUT_NEW, NULL);
    spkv_store_free(store);
    spkv_voiceprint_free(voiceprint);
    free(copy);
    return 0;
}
