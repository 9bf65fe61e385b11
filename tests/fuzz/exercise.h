/* What the fuzzers do with whatever loads. */
#ifndef FUZZ_EXERCISE_H
#define FUZZ_EXERCISE_H

#include "checksum.h"
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline unsigned char *copy_of(const uint8_t *data, size_t size) {
    unsigned char *copy = calloc(size + 1, 1);
    return memcpy(copy, data, size);
}

static inline void check_result(spkv_status status, const spkv_result *result) {
    if (result->decision == SPKV_ACCEPT && (status != SPKV_OK || !isfinite(result->score))) abort();
}

/* Enrols a second of speech, and verifies it. Any call may fail. */
static inline void exercise(const spkv_setup *setup) {
    spkv_audio_format format = format_of(speech(READER, 0));
    spkv_session *session;
    if (spkv_session_create(setup, &format, &session, NULL) != SPKV_OK) return;
    spkv_session_feed(session, speech(READER, 0).samples + 16000, 12000, NULL);
    spkv_session_finish(session, NULL);
    spkv_enrollment *enrollment;
    spkv_voiceprint *voiceprint;
    spkv_result result = {.size = sizeof result};
    spkv_enrollment_create(setup, NULL, &enrollment, NULL);
    for (int take = 0; take < 3; take++) spkv_enrollment_add_session(enrollment, session, NULL);
    spkv_enrollment_finish(enrollment, &voiceprint, NULL);
    check_result(spkv_session_verify(session, voiceprint, &result, NULL), &result);
    spkv_voiceprint_free(voiceprint);
    spkv_enrollment_free(enrollment);
    spkv_session_free(session);
}

#endif
