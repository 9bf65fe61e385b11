/* Listening for a voiceprint's pass phrase in a session's latest speech. */
#ifndef SPKV_SPEAKER_PASSPHRASE_H
#define SPKV_SPEAKER_PASSPHRASE_H

#include "phrase/pattern.h"
#include "speaker/claim.h"

typedef struct {
    sound_track track;
    sound_describer describer;
    phrase_aligner aligner;
    uint64_t first_row, end_row; /* that the track is of */
    float snr_db;
} phrase_listener;

/* Describes the rows that the session still has, or with `windowed` those of its window. */
spkv_status spkv_passphrase_listen(spkv_session *session, bool windowed, phrase_listener **listener,
                                   spkv_error *error);
/* If the phrase is there and the gathered evidence is of more or less than that, narrows the
 * evidence to it, until the next gathering. `phrase` can be NULL. */
spkv_status spkv_passphrase_focus(spkv_session *session, const phrase_pattern *phrase,
                                  spkv_error *error);
/* spkv_claim_trial for a voiceprint with a phrase. It leaves the evidence as it was. */
spkv_status spkv_passphrase_trial(spkv_session *session, const claim *claimed, float raw_score,
                                  trial *attempt, spkv_error *error);

/* A trial's test side is the speech of the phrase, so it has none if the words were wrong. */
static inline bool lacks_phrase(const trial *attempt) { return attempt->test.seconds == 0; }

#endif
