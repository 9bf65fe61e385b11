/* Eight bytes choose the format, the strategy and the chunks; the rest is audio, said four times.
 */
#include "exercise.h"

enum { HEADER = 8 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static spkv_voiceprint *readers[6];
    if (size < HEADER) return 0;
    spkv_audio_format format = {sizeof format, 8000 + (uint32_t)data[0] * data[1] * 2,
                                1U + data[2] % 3, 1 + data[3] % 4};
    spkv_setup setup = {.size = sizeof setup, .strategy = spkv_strategy_at(data[4] % 6)};
    spkv_voiceprint **reader = &readers[data[4] % 6];
    if (!*reader) *reader = enroll_speaker(&setup, READER);
    size_t stride = format.channels * (format.encoding == SPKV_F32   ? 4U
                                       : format.encoding == SPKV_S16 ? 2U
                                                                     : 1U);
    size_t count = (size - HEADER) / stride, chunk = 50 + (size_t)data[5] * data[6];
    spkv_session *session;
    spkv_result result = {.size = sizeof result};
    OK(spkv_session_create, &setup, &format, &session);
    for (int again = 0; again < 4; again++)
        for (size_t done = 0; done < count; done += chunk) {
            spkv_session_feed(session, data + HEADER + done * stride,
                              count - done < chunk ? count - done : chunk, NULL);
            if (data[7] & 1) OK(spkv_session_verify, session, *reader, &result);
        }
    OK(spkv_session_finish, session);
    OK(spkv_session_verify, session, *reader, &result);
    check_result(SPKV_OK, &result);
    spkv_session_free(session);
    return 0;
}
