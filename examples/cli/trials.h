/* Who is enrolled, and which clips are tried against whom, from any of eval's kinds of input. */
#ifndef TRIALS_H
#define TRIALS_H

#include "arguments.h"
#include "list.h"

typedef struct {
    size_t speaker; /* among the enrolled */
    bool is_target;
} claim;

typedef struct {
    const char *path;
    claim *claims;
    size_t count;
} test_clip;

typedef struct {
    clip_list enrolment, test_list;
    speaker_set enrolled;
    test_clip *tests;
    size_t test_count;
} trial_set;

/* For table_parse(). It fills two clip lists, the enrolled sides and the tested ones. */
extern const table_kind trial_table;

void trials_read(const arguments *given, trial_set *trials);
void trials_free(trial_set *trials);

#endif
