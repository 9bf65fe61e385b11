/* A session's insides, for the handles that take its evidence. */
#ifndef SPKV_SPEAKER_SESSION_H
#define SPKV_SPEAKER_SESSION_H

#include "frontend/gate.h"
#include "speaker/engine.h"

/* What the speech up to one checkpoint amounts to. */
typedef struct {
    uint64_t serial; /* differs whenever the rest does */
    void *state;     /* the strategy's, concluded */
    quality_sums sums;
    speech_quality quality;
    /* For a strategy with embeddings. */
    float embedding[MAX_EMBEDDING];
    probe query;
    cohort_statistics norm;
} evidence;

/* The last voiceprint that was scored, so that reading a result again costs nothing. */
typedef struct {
    bool known;
    uint64_t checksum, serial;
    vector_store row;
    cohort_statistics norm;
    double raw_score, score;
} claim;

struct spkv_session {
    engine core;
    frontend *front;
    speech_gate gate;
    bool finished;
    int window; /* in rows, or 0 */
    /* The strategy has been fed the rows that have left the gate; with a window they are gone. */
    uint64_t dropped;
    void *state;
    quality_sums sums;
    uint64_t heard_speech_frames;
    evidence seen;
    claim last;
    void *payload; /* room for one */
};

spkv_status spkv_session_make(const engine *core, const spkv_audio_format *format,
                              spkv_session **session, spkv_error *error);
/* Brings `seen` up to the latest checkpoint. */
spkv_status spkv_session_gather(spkv_session *session, spkv_error *error);
/* The same, for a session that must be finished. */
spkv_status spkv_session_gather_final(spkv_session *session, spkv_error *error);
/* Of all the speech so far, without running the strategy. */
speech_quality spkv_session_quality(const spkv_session *session);
double spkv_session_clipped_share(const spkv_session *session);
/* Fills `payload` from the evidence. */
void spkv_session_enroll(spkv_session *session);

/* These need evidence with speech in it. They leave the scores in `last`. */
spkv_status spkv_session_score_payload(spkv_session *session, const void *payload,
                                       spkv_error *error);
spkv_status spkv_session_score(spkv_session *session, const spkv_voiceprint *voiceprint,
                               spkv_error *error);

/* A result for the evidence, with no score yet. */
spkv_result spkv_session_describe(const spkv_session *session);
trial spkv_session_trial(const spkv_session *session, double score,
                         const enrolled_quality *enrolled, cohort_statistics claimed);
/* Completes a result that has its score. One of `candidates` is to be accepted at most. */
void spkv_session_decide(const spkv_session *session, const enrolled_quality *enrolled,
                         cohort_statistics claimed, size_t candidates, spkv_result *result);
/* Copies to the `index`th of the caller's results. */
void spkv_result_store(spkv_result *results, size_t index, const spkv_result *result);

#endif
