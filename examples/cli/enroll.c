/* enroll. */

#include <stdlib.h>

#include "audio.h"
#include "commands.h"
#include "output.h"
#include "workers.h"

static const char *advice_for(int32_t reason) {
    if (reason == SPKV_REASON_NO_SPEECH) return "please speak";
    if (reason == SPKV_REASON_TOO_NOISY) return "too noisy; move closer";
    if (reason == SPKV_REASON_UNFAMILIAR_AUDIO)
        return "unlike a voice; speak aloud, check the rate";
    return reason == SPKV_REASON_CLIPPED ? "too loud; lower the gain" : "keep talking";
}

/* Takes a stream until it ends or, if a person is speaking into it, until there is enough. */
static void feed_stream(spkv_enrollment *enrollment, const spkv_setup *setup,
                        audio_reader *reader) {
    spkv_enrollment_progress progress = {.size = sizeof progress};
    double before = -1;
    for (size_t count; (count = audio_read(reader));) {
        check_for(reader->from.name,
                  spkv_enrollment_feed(enrollment, reader->block, count, &last_error));
        if (!audio_is_live(reader)) continue;
        check(spkv_enrollment_report(enrollment, &progress, &last_error));
        if (before < 0) before = progress.speech_seconds;
        /* A top-up is at 100 % from the start, and so goes by the speech that it has added. */
        if (progress.percent == 100 && progress.speech_seconds >= before + 3) break;
        if (progress.reason == SPKV_REASON_NO_SPEECH && audio_has_waited(reader, setup)) break;
        show_progress(advice_for(progress.reason), MIN(progress.percent, 99U) / 100.0);
    }
    show_progress("", 1);
    check_for(reader->from.name, spkv_enrollment_end_take(enrollment, &last_error));
}

static spkv_voiceprint *enroll(const verifier *system, const spkv_voiceprint *old, char **paths,
                               size_t count) {
    audio_reader first;
    spkv_enrollment *enrollment;
    spkv_voiceprint *voiceprint;
    audio_open(&first, paths[0]);
    check_for(first.from.name,
              spkv_enrollment_create(&system->setup, &first.format, &enrollment, &last_error));
    if (old) check(spkv_enrollment_resume(enrollment, old, &last_error));
    feed_stream(enrollment, &system->setup, &first);
    audio_close(&first);
    for (size_t i = 1; i < count; i++) {
        spkv_session *session = hear_file(&system->setup, paths[i]);
        check_for(paths[i], spkv_enrollment_add_session(enrollment, session, &last_error));
        spkv_session_free(session);
    }
    check(spkv_enrollment_finish(enrollment, &voiceprint, &last_error));
    spkv_enrollment_free(enrollment);
    return voiceprint;
}

__attribute__((noreturn)) static void refuse_taken(const char *id) {
    fail("'%s' is already enrolled; give --add to top it up, or --replace", id);
}

static void report(const char *id, const spkv_voiceprint *voiceprint, bool json) {
    spkv_voiceprint_info info = {.size = sizeof info};
    check(spkv_voiceprint_describe(voiceprint, &info, &last_error));
    fputs(json ? "{\"id\":" : "enrolled ", stdout);
    (json ? print_json_text : print_field)(id);
    if (json) printf(",\"speech_seconds\":%.2f,\"takes\":%u}\n", info.speech_seconds, info.takes);
    else
        printf(": %.1f s of speech in %u take%s\n", info.speech_seconds, info.takes,
               info.takes == 1 ? "" : "s");
}

static int move(const arguments *given) {
    const char *id = given->operands[0];
    if (option(given, ADD) || option(given, REPLACE) || given->operand_count != 2)
        fail("--move takes one recording, and neither --add nor --replace");
    if (option(given, IGNORE)) fail("--move cannot --ignore a voice, which belongs to one model");
    if (!option(given, MODEL) && !option(given, STRATEGY))
        fail("--move needs the --model or --strategy to move to");
    spkv_store *store = open_store(given, SPKV_STORE_EXISTING);
    spkv_voiceprint *old, *moved;
    spkv_model *stored;
    check(spkv_store_get(store, id, &old, &stored, &last_error));
    arguments as_enrolled = *given;
    as_enrolled.options[MODEL].count = as_enrolled.options[STRATEGY].count = 0;
    verifier from = verifier_for(&as_enrolled, old, stored);
    verifier to = verifier_open(given, option(given, STRATEGY), NULL);
    clip sound = clip_read(given->operands[1]);
    check_for(sound.name, spkv_voiceprint_move(old, &from.setup, &to.setup, &sound.format,
                                               sound.samples, sound.count, &moved, &last_error));
    check(spkv_store_update_with_model(store, id, old, moved, to.model, &last_error));
    store_has_changed();
    report(id, moved, given->json);
    free(sound.samples);
    spkv_store_free(store);
    spkv_voiceprint_free(moved);
    spkv_voiceprint_free(old);
    verifier_close(&from);
    verifier_close(&to);
    return 0;
}

int run_enroll(const arguments *given) {
    if (option(given, MOVE)) return move(given);
    const char *id = given->operands[0];
    bool adding = option(given, ADD), replacing = option(given, REPLACE);
    if (adding && replacing) fail("give --add or --replace, not both");
    /* A new store is made only once there is a voiceprint for it; until then one in memory stands
     * in. */
    spkv_store *store;
    spkv_status status =
        spkv_store_open(required_option(given, STORE), SPKV_STORE_EXISTING, &store, &last_error);
    check(status == SPKV_ERROR_NOT_FOUND && !adding
              ? spkv_store_open(NULL, SPKV_STORE_CREATE, &store, &last_error)
              : status);
    spkv_voiceprint *old;
    spkv_model *stored = NULL;
    status = spkv_store_get(store, id, &old, adding ? &stored : NULL, &last_error);
    spkv_store_free(store);
    if (adding || (status != SPKV_ERROR_NOT_FOUND && !(replacing && status == SPKV_ERROR_DAMAGED)))
        check(status);
    if (old && !adding && !replacing) refuse_taken(id);

    verifier system = adding ? verifier_for(given, old, stored)
                             : verifier_open(given, option(given, STRATEGY), NULL);
    spkv_voiceprint *voiceprint =
        enroll(&system, adding ? old : NULL, given->operands + 1, given->operand_count - 1);
    store = open_store(given, SPKV_STORE_CREATE);
    status = adding ? spkv_store_update(store, id, old, voiceprint, &last_error)
                    : spkv_store_put(store, id, voiceprint, system.model,
                                     replacing ? SPKV_PUT_REPLACE : SPKV_PUT_NEW, &last_error);
    if (status == SPKV_ERROR_EXISTS) refuse_taken(id);
    check(status);
    store_has_changed();
    report(id, voiceprint, given->json);
    spkv_store_free(store);
    spkv_voiceprint_free(voiceprint);
    spkv_voiceprint_free(old);
    verifier_close(&system);
    return 0;
}
