/* Feeds a call in 20 ms packets, and stops as soon as there is an answer.
 * usage: stream OWNER CALLER */
#include "common.h"

int main(int count, char **paths) {
    if (count != 3) stop("usage: stream OWNER CALLER");
    spkv_voiceprint *owner = enroll(NULL, paths[1]);
    recording call = read_recording(paths[2]);
    spkv_session *session;
    spkv_result result = {.size = sizeof result};
    check(spkv_session_create(NULL, &call.format, &session, &error));

    uint64_t packet = call.format.rate / 50, heard = 0;
    for (; heard + packet <= call.count; heard += packet) {
        check(spkv_session_feed(session, call.samples + heard * call.format.channels, packet,
                                &error));
        check(spkv_session_verify(session, owner, &result, &error));
        if (result.decision != SPKV_UNDECIDED || result.speaker_stopped) break;
    }
    /* With no early answer, finishing judges all that was heard. */
    if (result.decision == SPKV_UNDECIDED) {
        check(spkv_session_finish(session, &error));
        check(spkv_session_verify(session, owner, &result, &error));
    }
    printf("%s %s, after %.1f s\n", result.is_final ? "final" : "early",
           spkv_decision_name(result.decision), (double)heard / call.format.rate);
    spkv_session_free(session);
    spkv_voiceprint_free(owner);
    free(call.samples);
    return result.decision != SPKV_ACCEPT;
}
