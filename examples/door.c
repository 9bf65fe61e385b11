/* A door that asks for some of its owner's pass phrases in a random order, so that a recording of
 * an earlier visit is unlikely to open it. docs/security.md says what that does not stop.
 * usage: door PROMPT TAKE TAKE TAKE PROMPT TAKE TAKE TAKE ...
 * It prints each prompt, and reads the path of the answer's recording from its input. */
#include <stdbool.h>
#include <string.h>
#include <sys/random.h>

#include "common.h"

enum { TAKES = 3, ASKED = 3, MOST_PHRASES = 16 };

static spkv_voiceprint *enroll_phrase(const spkv_setup *setup, char **takes) {
    spkv_enrollment *enrollment;
    spkv_voiceprint *voiceprint;
    check(spkv_enrollment_create(setup, NULL, &enrollment, &error));
    for (int i = 0; i < TAKES; i++) {
        spkv_session *take = hear(setup, takes[i]);
        if (spkv_enrollment_add_session(enrollment, take, &error) != SPKV_OK) {
            fprintf(stderr, "%s: ", takes[i]);
            stop(error.message);
        }
        spkv_session_free(take);
    }
    check(spkv_enrollment_finish(enrollment, &voiceprint, &error));
    spkv_enrollment_free(enrollment);
    return voiceprint;
}

/* From the system's entropy, because a visitor must not be able to foresee it. */
static int random_below(int count) {
    uint32_t number;
    if (getentropy(&number, sizeof number) != 0) stop("there is no source of randomness");
    return (int)(number % (uint32_t)count);
}

/* Other words around a phrase do not matter to the library, so a recording of every phrase would
 * answer every prompt. Hence the others must be absent. */
static bool answers(const char *path, spkv_voiceprint **phrases, int count, int asked) {
    spkv_session *session = hear(NULL, path);
    bool right = true;
    for (int i = 0; i < count; i++) {
        spkv_result result = {.size = sizeof result};
        check(spkv_session_verify(session, phrases[i], &result, &error));
        right &=
            i == asked ? result.decision == SPKV_ACCEPT : result.reason == SPKV_REASON_WRONG_PHRASE;
    }
    spkv_session_free(session);
    return right;
}

int main(int word_count, char **words) {
    int count = (word_count - 1) / (1 + TAKES), order[MOST_PHRASES];
    if (count < ASKED || count > MOST_PHRASES || (word_count - 1) % (1 + TAKES))
        stop("usage: door PROMPT TAKE TAKE TAKE ..., for 3 to 16 phrases");
    spkv_options *options;
    check(spkv_options_create(&options, &error));
    check(spkv_options_set_number(options, "phrase", 1, &error));
    spkv_setup setup = {.size = sizeof setup, .options = options};
    spkv_voiceprint *phrases[MOST_PHRASES];
    for (int i = 0; i < count; i++) {
        phrases[i] = enroll_phrase(&setup, words + 2 + i * (1 + TAKES));
        order[i] = i;
    }

    /* It asks on after a wrong answer, so as not to tell which one that was. */
    bool open = true;
    for (int turn = 0; turn < ASKED; turn++) {
        int place = turn + random_below(count - turn), asked = order[place];
        order[place] = order[turn];
        printf("Say: %s\n", words[1 + asked * (1 + TAKES)]);
        fflush(stdout);
        char path[4096];
        if (!fgets(path, sizeof path, stdin)) stop("no answer");
        path[strcspn(path, "\r\n")] = 0;
        open &= answers(path, phrases, count, asked);
    }
    puts(open ? "The door opens." : "The door stays shut.");
    for (int i = 0; i < count; i++) spkv_voiceprint_free(phrases[i]);
    spkv_options_free(options);
    return !open;
}
