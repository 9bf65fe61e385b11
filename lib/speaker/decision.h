/* Judging: from a trial to a result. */
#ifndef SPKV_SPEAKER_DECISION_H
#define SPKV_SPEAKER_DECISION_H

#include "speaker/session.h"

/* A result for the evidence, with no score yet. */
spkv_result spkv_session_describe(const spkv_session *session);
/* The trial of one voiceprint, or with `as_enrolled` of what it was before any adaptation. It needs
 * evidence with speech in it, and lives until the next. */
spkv_status spkv_session_try(spkv_session *session, const spkv_voiceprint *voiceprint,
                             bool as_enrolled, const trial **attempt, spkv_error *error);
/* The share of impostors that this result may accept. */
double spkv_session_rate(const spkv_session *session);

typedef struct {
    double penalty; /* taken from the ratio */
    double accept_from, reject_below;
} verdict_rule;

/* For a search of `candidates`, or for one claim. The peers' level is -INFINITY without any. */
verdict_rule spkv_session_rule(const spkv_session *session, size_t candidates, float peer_level);
/* Completes a result from spkv_session_describe. */
void spkv_session_decide(const spkv_session *session, const trial *attempt, verdict_rule rule,
                         spkv_result *result);
/* spkv_session_verify, for a site whose peers have that level against the evidence. */
spkv_status spkv_session_judge(spkv_session *session, const spkv_voiceprint *voiceprint,
                               float peer_level, spkv_result *result, spkv_error *error);

typedef spkv_status (*voice_question)(spkv_session *session, const void *question,
                                      spkv_result *answer, spkv_error *error);
/* Puts the question, which gathers the evidence, to each of the session's voices. The answer is
 * then the best one. */
spkv_status spkv_session_ask(spkv_session *session, voice_question ask, const void *question,
                             spkv_result *answer, spkv_error *error);
bool spkv_result_is_better(const spkv_result *result, const spkv_result *other);

#endif
