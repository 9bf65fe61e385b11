/* The phrase that the takes of an enrolment agree on. */
#ifndef SPKV_PHRASE_AGREEMENT_H
#define SPKV_PHRASE_AGREEMENT_H

#include "phrase/pattern.h"

enum { PHRASE_TAKES = 3 };

/* The last of the takes is the new one, which a failure speaks of. One of them must hold the phrase
 * and no other words. */
spkv_status spkv_phrase_agree(const sound_track *takes, int count, phrase_aligner *aligner,
                              phrase_pattern *pattern, spkv_error *error);
/* Adds one more take to a pattern of so many. */
spkv_status spkv_phrase_extend(phrase_pattern *pattern, uint32_t takes, const sound_track *take,
                               phrase_aligner *aligner, spkv_error *error);

#endif
