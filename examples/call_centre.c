/* Enrols a customer from one call, verifies the next from 20 ms packets, and reports a handover.
 * Each file is 8 kHz mu-law with no header. The agent is alone in the first, and in both calls.
 * usage: call_centre AGENT FIRST-CALL NEXT-CALL */
#include "common.h"

enum { RATE = 8000, PACKET = RATE / 50 };

static const spkv_audio_format line = {sizeof line, RATE, 1, SPKV_ULAW};

static FILE *open_call(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) stop("cannot open a call");
    return file;
}

static spkv_voiceprint *enroll_call(const spkv_setup *setup, const char *path) {
    FILE *call = open_call(path);
    spkv_enrollment *enrollment;
    spkv_voiceprint *voiceprint;
    unsigned char packet[PACKET];
    check(spkv_enrollment_create(setup, &line, &enrollment, &error));
    for (size_t count; (count = fread(packet, 1, PACKET, call));)
        check(spkv_enrollment_feed(enrollment, packet, count, &error));
    check(spkv_enrollment_finish(enrollment, &voiceprint, &error));
    spkv_enrollment_free(enrollment);
    fclose(call);
    return voiceprint;
}

/* Tells the agent's screen what has changed. */
static void report(const spkv_result *before, const spkv_result *now, double seconds) {
    if (now->changes > before->changes)
        printf("%.1f s: someone else has spoken since %.1f s\n", seconds,
               (double)now->change_sample / RATE);
    if (now->decision == SPKV_ACCEPT && before->decision != SPKV_ACCEPT)
        printf("%.1f s: the customer is verified\n", seconds);
    if (now->decision != SPKV_ACCEPT && before->decision == SPKV_ACCEPT)
        printf("%.1f s: the customer is no longer verified\n", seconds);
}

int main(int count, char **paths) {
    if (count != 4) stop("usage: call_centre AGENT FIRST-CALL NEXT-CALL");
    spkv_options *options;
    check(spkv_options_create(&options, &error));
    check(spkv_options_set_number(options, "follow", 1, &error));
    spkv_voiceprint *agent = enroll_call(NULL, paths[1]);
    const spkv_voiceprint *ignored[] = {agent};
    spkv_setup setup = {sizeof setup, .options = options, .ignored = ignored, .ignored_count = 1};
    spkv_voiceprint *customer = enroll_call(&setup, paths[2]);

    FILE *call = open_call(paths[3]);
    spkv_session *session;
    spkv_result result = {.size = sizeof result};
    unsigned char packet[PACKET];
    check(spkv_session_create(&setup, &line, &session, &error));
    for (size_t heard = 0, more; (more = fread(packet, 1, PACKET, call)); heard += more) {
        spkv_result before = result;
        check(spkv_session_feed(session, packet, more, &error));
        check(spkv_session_verify(session, customer, &result, &error));
        report(&before, &result, (double)(heard + more) / RATE);
    }
    fclose(call);
    spkv_session_free(session);
    spkv_voiceprint_free(customer);
    spkv_voiceprint_free(agent);
    spkv_options_free(options);
    return result.decision != SPKV_ACCEPT;
}
