#include "follow.h"

#include <string.h>

#include "audio.h"
#include "output.h"

enum { LOOKS_PER_SECOND = 10 };

typedef struct {
    spkv_session *session;
    const spkv_voiceprint *voiceprint;
    const spkv_gallery *peers;
    bool json, heard_anyone;
    uint32_t rate;
    uint64_t samples;
    spkv_result result;
} call;

static void print_event(const call *own, const char *name) {
    double now = (double)own->samples / own->rate;
    double changed = (double)own->result.change_sample / own->rate;
    if (own->json) {
        printf("{\"event\":\"%s\",\"time\":%.1f,\"changes\":%u,", name, now, own->result.changes);
        if (own->result.changes) printf("\"change_time\":%.1f,", changed);
        print_json_result(&own->result);
        puts("}");
    } else if (strcmp(name, "change") == 0) {
        printf("%.1f\tchange\tanother voice since %.1f s\n", now, changed);
    } else {
        printf("%.1f\t%s\t", now, name);
        print_result(&own->result, false);
    }
    flush_output();
}

static void look(call *own) {
    spkv_result before = own->result, *now = &own->result;
    check(spkv_session_verify_among(own->session, own->voiceprint, own->peers, now, &last_error));
    own->heard_anyone |= now->speech_seconds > 0;
    if (now->changes > before.changes) print_event(own, "change");
    else if (before.decision == now->decision) return;
    else if (before.decision == SPKV_ACCEPT) print_event(own, "lapse");
    if (now->decision != SPKV_UNDECIDED) print_event(own, spkv_decision_name(now->decision));
}

/* Looking at fixed times makes the events the same however the audio arrives. */
static void hear_block(call *own, const audio_reader *reader, size_t count) {
    size_t between = own->rate / LOOKS_PER_SECOND;
    for (size_t done = 0, step; done < count; done += step) {
        step = MIN(count - done, between - (size_t)(own->samples % between));
        check_for(reader->from.name,
                  spkv_session_feed(own->session, reader->block + done * reader->format.channels,
                                    step, &last_error));
        own->samples += step;
        if (own->samples % between == 0) look(own);
    }
}

spkv_result follow_call(const spkv_setup *setup, const char *path,
                        const spkv_voiceprint *voiceprint, const spkv_gallery *peers, bool json) {
    audio_reader reader;
    audio_open(&reader, path);
    call own = {.voiceprint = voiceprint,
                .peers = peers,
                .json = json,
                .rate = reader.format.rate,
                .result.size = sizeof own.result};
    check_for(reader.from.name,
              spkv_session_create(setup, &reader.format, &own.session, &last_error));
    for (size_t count; (count = audio_read(&reader));) {
        hear_block(&own, &reader, count);
        if (!own.heard_anyone && own.result.reason == SPKV_REASON_NO_SPEECH &&
            audio_has_waited(&reader, setup))
            break;
    }
    audio_close(&reader);
    check(spkv_session_finish(own.session, &last_error));
    look(&own);
    print_event(&own, "end");
    spkv_session_free(own.session);
    return own.result;
}
