/* Making a session's foil: see calibration/trial.h. */
#ifndef SPKV_SPEAKER_FOIL_H
#define SPKV_SPEAKER_FOIL_H

#include "frontend/warp.h"
#include "speaker/engine.h"

typedef struct {
    uint64_t serial; /* of the evidence that it is for */
    float nearness, self_score;
    /* The mean of the two warps' unit embeddings, its length and its direction; or the colour. */
    float vector[MAX_EMBEDDING], length;
    probe query;
    /* What was asked for, and whether the evidence differs from that. `recorded` is then the
     * embedding of the audio itself. */
    bool as_recorded, differs;
    probe recorded;
    warper warp;
    void *state, *payload;
} session_foil;

/* Of the evidence, which has speech in it. The first call allocates. Release 1.0 had no
 * equaliser, so its voiceprints are compared with audio `as_recorded`. */
spkv_status spkv_session_foil(spkv_session *session, bool as_recorded, const session_foil **foil,
                              spkv_error *error);
void spkv_foil_free(session_foil *foil);

#endif
