/* Is the second recording the same voice as the first?  usage: verify OWNER CALLER */
#include "common.h"

int main(int count, char **paths) {
    if (count != 3) stop("usage: verify OWNER CALLER");
    spkv_voiceprint *owner = enroll(NULL, paths[1]);
    spkv_session *session = hear(NULL, paths[2]);
    spkv_result result = {.size = sizeof result};
    check(spkv_session_verify(session, owner, &result, &error));
    printf("%s, with a log-likelihood ratio of %.1f\n", spkv_decision_name(result.decision),
           result.llr);
    spkv_session_free(session);
    spkv_voiceprint_free(owner);
    return result.decision != SPKV_ACCEPT;
}
