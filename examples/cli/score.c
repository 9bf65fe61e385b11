/* score. */
#include <stdatomic.h>
#include <stdlib.h>

#include "audio.h"
#include "commands.h"
#include "output.h"
#include "roster.h"
#include "workers.h"

typedef struct {
    verifier system;
    speaker_set speakers;
    roster *enrolled;
    clip_list tests;
    bool json;
    listener *listeners; /* one for each thread */
    atomic_size_t listeners_taken;
} scoring;

static void *score_clip(void *shared, size_t index) {
    static _Thread_local listener *own;
    scoring *work = shared;
    if (!own) own = &work->listeners[work->listeners_taken++];
    spkv_result *results = allocate(work->speakers.count, sizeof *results);
    hear_next_file(own, &work->system.setup, work->tests.entries[index].path);
    roster_verify(work->enrolled, own->session, results);
    return results;
}

static void print_rows(void *shared, size_t index, void *product) {
    const scoring *work = shared;
    const spkv_result *result = product;
    void (*print_text)(const char *) = work->json ? print_json_text : print_cell;
    for (size_t i = 0; i < work->speakers.count; i++, result++) {
        if (work->json) fputs("{\"speaker\":", stdout);
        print_text(work->speakers.speakers[i].name);
        fputs(work->json ? ",\"path\":" : "\t", stdout);
        print_text(work->tests.entries[index].given);
        if (work->json) {
            putchar(',');
            print_json_result(result);
            puts("}");
        } else {
            printf("\t%.6f\t%s\t%.2f\n", result->score, spkv_decision_name(result->decision),
                   result->llr);
        }
    }
    free(product);
}

int run_score(const arguments *given) {
    clip_list enrolment = list_read(required_option(given, ENROLL));
    scoring work = {verifier_open(given, option(given, STRATEGY), NULL), speakers_of(&enrolment),
                    NULL, list_read(required_option(given, TEST)), given->json};
    work.enrolled = rosters_enroll(&work.system, 1, &work.speakers, given->threads);
    work.listeners = allocate((size_t)given->threads, sizeof *work.listeners);
    run_job(&(job){"scoring", work.tests.count, score_clip, print_rows, &work}, given->threads);
    for (int i = 0; i < given->threads; i++) spkv_session_free(work.listeners[i].session);
    free(work.listeners);
    rosters_free(work.enrolled, 1);
    speakers_free(&work.speakers);
    list_free(&work.tests);
    list_free(&enrolment);
    verifier_close(&work.system);
    return 0;
}
