/* The commands. Each returns the exit status. */
#ifndef COMMANDS_H
#define COMMANDS_H

#include "verifier.h"

int run_enroll(const arguments *given);
int run_verify(const arguments *given);
int run_identify(const arguments *given);
int run_compare(const arguments *given);
int run_diarize(const arguments *given);
int run_list(const arguments *given);
int run_remove(const arguments *given);
int run_export(const arguments *given);
int run_import(const arguments *given);
int run_score(const arguments *given);
int run_eval(const arguments *given);
int run_train(const arguments *given);
int run_calibrate(const arguments *given);
int run_features(const arguments *given);
int run_info(const arguments *given);

spkv_store *open_store(const arguments *given, int32_t mode);
/* The set-up of the store's first speaker; fails if there is nobody. */
verifier verifier_of_store(const arguments *given, spkv_store *store);

#endif
