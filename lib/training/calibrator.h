/* What the protocol needs of a calibrator. */
#ifndef SPKV_TRAINING_CALIBRATOR_H
#define SPKV_TRAINING_CALIBRATOR_H

#include "speaker/session.h"

enum { LEAST_COHORT = 50 };

struct spkv_calibrator {
    engine core;
    vector_store new_cohort, vectors;
    growing_array groups, speakers; /* their names, hashed */
    growing_array enrolled, summaries, trials;
    float least_take_seconds; /* that the trials vouch for; 0 for any */
};

/* The two halves of spkv_calibrator_add_session. The first changes only the session and `trials`,
 * so threads can share the calibrator for it. */
spkv_status spkv_calibrator_try(const spkv_calibrator *calibrator, const char *group,
                                const char *speaker, spkv_session *session, growing_array *trials,
                                spkv_error *error);
spkv_status spkv_calibrator_keep(spkv_calibrator *calibrator, const char *speaker,
                                 const growing_array *trials, spkv_error *error);

#endif
