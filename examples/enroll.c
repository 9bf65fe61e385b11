/* Enrols into a store, telling the person how it is going.  usage: enroll STORE ID TAKE... */
#include "common.h"

int main(int count, char **words) {
    if (count < 4) stop("usage: enroll STORE ID TAKE...");
    spkv_enrollment *enrollment;
    spkv_enrollment_progress progress = {.size = sizeof progress};
    check(spkv_enrollment_create(NULL, NULL, &enrollment, &error));
    for (int i = 3; i < count && progress.percent < 100; i++) {
        spkv_session *take = hear(NULL, words[i]);
        spkv_status status = spkv_enrollment_add_session(enrollment, take, &error);
        spkv_session_free(take);
        if (status == SPKV_ERROR_TOO_LITTLE || status == SPKV_ERROR_OTHER_VOICE)
            printf("Please try again: %s.\n", error.message);
        else check(status);
        check(spkv_enrollment_report(enrollment, &progress, &error));
        printf("%u %%, %.1f more seconds\n", progress.percent, progress.needed_seconds);
    }

    spkv_voiceprint *voiceprint;
    spkv_store *store;
    check(spkv_enrollment_finish(enrollment, &voiceprint, &error));
    check(spkv_store_open(words[1], SPKV_STORE_CREATE, &store, &error));
    check(spkv_store_put(store, words[2], voiceprint, NULL, SPKV_PUT_NEW, &error));
    spkv_store_free(store);
    spkv_voiceprint_free(voiceprint);
    spkv_enrollment_free(enrollment);
    return 0;
}
