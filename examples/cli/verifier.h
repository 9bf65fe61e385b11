/* The library set-up that a command line asks for. */
#ifndef VERIFIER_H
#define VERIFIER_H

#include "arguments.h"

/* Owns the handles that its set-up borrows. */
typedef struct {
    spkv_setup setup;
    spkv_model *model;
    spkv_options *options;
    spkv_voiceprint **ignored;
} verifier;

/* Of --set and --false-accept. */
spkv_options *options_from(const arguments *given);
/* `strategy` is NAME[:OPTION=VALUE...], or NULL for the model's own. Without --model, it takes
 * over `stored`, or if that is NULL loads the built-in one. */
verifier verifier_open(const arguments *given, const char *strategy, spkv_model *stored);
/* For a voiceprint from a store: its strategy and model, unless the command line names others. */
verifier verifier_for(const arguments *given, const spkv_voiceprint *voiceprint,
                      spkv_model *stored);
const spkv_strategy *find_strategy(const char *name);
/* Lets a recording of any length be enrolled. */
void verifier_allow_short(verifier *system);
void verifier_close(verifier *system);

#endif
