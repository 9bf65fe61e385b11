/* verify, identify and compare. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "audio.h"
#include "commands.h"
#include "follow.h"
#include "output.h"
#include "store.h"
#include "workers.h"

#define ENOUGH_LIVE_SECONDS 8.0

enum { PEERS = 64 };

/* One voiceprint, among any peers in the gallery; or the gallery, with room for its best matches.
 */
typedef struct {
    const spkv_voiceprint *voiceprint;
    const spkv_gallery *gallery;
    spkv_result *results;
    uint64_t capacity, count;
} question;

static void ask(spkv_session *session, question *asked) {
    asked->results->size = sizeof *asked->results;
    if (!asked->voiceprint)
        check(spkv_session_identify(session, asked->gallery, asked->results, asked->capacity,
                                    &asked->count, &last_error));
    else if (asked->gallery)
        check(spkv_session_verify_among(session, asked->voiceprint, asked->gallery, asked->results,
                                        &last_error));
    else check(spkv_session_verify(session, asked->voiceprint, asked->results, &last_error));
}

/* A file is heard whole. A person speaking into a pipe is heard until there is an answer. */
static spkv_session *listen_and_ask(const verifier *system, const char *path, question *asked) {
    audio_reader reader;
    spkv_session *session;
    const spkv_result *best = asked->results;
    audio_open(&reader, path);
    check_for(reader.from.name,
              spkv_session_create(&system->setup, &reader.format, &session, &last_error));
    bool decided = false;
    for (size_t count; !decided && (count = audio_read(&reader));) {
        check_for(reader.from.name, spkv_session_feed(session, reader.block, count, &last_error));
        if (!audio_is_live(&reader)) continue;
        ask(session, asked);
        decided = best->decision != SPKV_UNDECIDED;
        if (best->reason == SPKV_REASON_NO_SPEECH
                ? audio_has_waited(&reader, &system->setup)
                : best->speaker_stopped || best->speech_seconds >= ENOUGH_LIVE_SECONDS)
            break;
        show_progress("listening", best->speech_seconds / ENOUGH_LIVE_SECONDS);
    }
    show_progress("", 1);
    audio_close(&reader);
    if (decided) return session;
    check(spkv_session_finish(session, &last_error));
    ask(session, asked);
    return session;
}

static void adapt(spkv_store *store, const char *id, spkv_session *session,
                  const spkv_voiceprint *old) {
    spkv_voiceprint *adapted;
    spkv_status status = spkv_session_finish(session, &last_error);
    if (status == SPKV_OK) status = spkv_session_adapt(session, old, &adapted, &last_error);
    if (status == SPKV_OK) {
        status = spkv_store_update(store, id, old, adapted, &last_error);
        spkv_voiceprint_free(adapted);
    }
    if (status != SPKV_OK) note("not adapted: %s", last_error.message);
}

int run_verify(const arguments *given) {
    const char *id = given->operands[0];
    if (option(given, FOLLOW) && option(given, ADAPT)) fail("give --follow or --adapt, not both");
    for (size_t i = 0; i < given->options[IGNORE].count; i++)
        if (strcmp(given->options[IGNORE].values[i], id) == 0)
            fail("'%s' cannot be both verified and ignored", id);
    spkv_store *store = open_store(given, SPKV_STORE_EXISTING);
    spkv_voiceprint *voiceprint;
    spkv_model *model;
    check(spkv_store_get(store, id, &voiceprint, &model, &last_error));
    verifier system = verifier_for(given, voiceprint, model);
    spkv_gallery *peers;
    check(spkv_gallery_create(&system.setup, &peers, &last_error));
    check(spkv_gallery_add_sample(peers, store, PEERS, &last_error));
    spkv_result result;
    spkv_session *session = NULL;
    const char *path = given->operands[1];
    if (option(given, FOLLOW))
        result = follow_call(&system.setup, path, voiceprint, peers, given->json);
    else session = listen_and_ask(&system, path, &(question){voiceprint, peers, &result});
    spkv_gallery_free(peers);
    /* The answer goes out first, so that a failure to give it leaves the store as it was. */
    int status = session ? print_result(&result, given->json) : exit_status(&result);
    flush_output();
    if (option(given, ADAPT) && result.decision == SPKV_ACCEPT)
        adapt(store, id, session, voiceprint);
    spkv_session_free(session);
    spkv_voiceprint_free(voiceprint);
    spkv_store_free(store);
    verifier_close(&system);
    return status;
}

int run_compare(const arguments *given) {
    verifier system = verifier_open(given, option(given, STRATEGY), NULL);
    verifier_allow_short(&system);
    spkv_enrollment *enrollment;
    spkv_voiceprint *voiceprint = NULL;
    check(spkv_enrollment_create(&system.setup, NULL, &enrollment, &last_error));
    spkv_session *session = hear_file(&system.setup, given->operands[0]);
    spkv_status status = spkv_enrollment_add_session(enrollment, session, &last_error);
    spkv_session_free(session);
    spkv_result result = {.size = sizeof result, .score = NAN, .raw_score = NAN, .llr = NAN};
    if (status == SPKV_ERROR_TOO_LITTLE) {
        spkv_enrollment_progress progress = {.size = sizeof progress};
        note("%s: %s", given->operands[0], last_error.message);
        check(spkv_enrollment_report(enrollment, &progress, &last_error));
        result.reason = progress.reason;
    } else {
        check(status);
        check(spkv_enrollment_finish(enrollment, &voiceprint, &last_error));
        spkv_session_free(
            listen_and_ask(&system, given->operands[1],
                           &(question){.voiceprint = voiceprint, .results = &result}));
    }
    spkv_voiceprint_free(voiceprint);
    spkv_enrollment_free(enrollment);
    verifier_close(&system);
    return print_result(&result, given->json);
}

static void print_matches_as_json(const question *asked, size_t count) {
    const spkv_result *best = asked->results;
    fputs("{\"id\":", stdout);
    if (best->decision == SPKV_ACCEPT)
        print_json_text(spkv_gallery_id(asked->gallery, best->index));
    else fputs("null", stdout);
    putchar(',');
    print_json_result(best);
    fputs(",\"matches\":[", stdout);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ",{\"id\":" : "{\"id\":", stdout);
        print_json_text(spkv_gallery_id(asked->gallery, best[i].index));
        print_json_number("score", best[i].score);
        print_json_number("llr", best[i].llr);
        putchar('}');
    }
    puts("]}");
}

/* An id must not pass for one of the other two answers. */
static void print_identity(const char *id) {
    if (strcmp(id, "unknown") == 0 || strncmp(id, "undecided", strlen("undecided")) == 0)
        printf("\\x%02x", *id++);
    print_field(id);
}

static void print_matches(const question *asked, size_t count) {
    const spkv_result *best = asked->results;
    if (best->decision == SPKV_ACCEPT) print_identity(spkv_gallery_id(asked->gallery, best->index));
    else if (best->decision == SPKV_REJECT) fputs("unknown", stdout);
    else printf("undecided: %s", spkv_reason_name(best->reason));
    putchar('\n');
    for (size_t i = 0; i < count; i++) {
        printf("%7.2f\t", best[i].score);
        print_field(spkv_gallery_id(asked->gallery, best[i].index));
        putchar('\n');
    }
}

int run_identify(const arguments *given) {
    question asked = {.capacity = (uint64_t)integer_option(given, TOP, 3, 1, 1000000)};
    spkv_store *store = open_store(given, SPKV_STORE_EXISTING);
    verifier system = verifier_of_store(given, store);
    spkv_gallery *gallery = gallery_of_store(given, store, &system);
    spkv_store_free(store);
    asked.gallery = gallery;
    asked.results = allocate((size_t)asked.capacity, sizeof *asked.results);
    spkv_session_free(listen_and_ask(&system, given->operands[0], &asked));
    (given->json ? print_matches_as_json
                 : print_matches)(&asked, isfinite(asked.results->score) ? (size_t)asked.count : 0);
    int status = exit_status(asked.results);
    free(asked.results);
    spkv_gallery_free(gallery);
    verifier_close(&system);
    return status;
}
