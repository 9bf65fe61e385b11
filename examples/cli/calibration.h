/* Fitting a calibration to lists of speakers, under conditions that are made from their clips. */
#ifndef CALIBRATION_H
#define CALIBRATION_H

#include "list.h"
#include "verifier.h"

/* Each set is one population: its speakers are impostors for each other alone. Uses --noise,
 * --impulse and --cohort. NULL, with the cause in last_error, if there are too few trials. */
spkv_calibration *fit_calibration(const arguments *given, const verifier *system,
                                  const speaker_set *sets, size_t set_count);
/* Replaces `*model` by one that brings the calibration. */
void attach_calibration(spkv_model **model, const spkv_calibration *calibration);
void save_model(const spkv_model *model, const char *path);

#endif
