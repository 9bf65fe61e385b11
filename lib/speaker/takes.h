/* Making a voiceprint from a session's evidence, and growing one by it. */
#ifndef SPKV_SPEAKER_TAKES_H
#define SPKV_SPEAKER_TAKES_H

#include "speaker/session.h"

#define LEAST_TAKE_SECONDS 0.2

/* Why such speech cannot be a take, or SPKV_REASON_NONE. */
int32_t spkv_take_fault(speech_quality quality, float clipped_share);
/* Gathers all of a finished session, and fails with the reason unless it can be a take. */
spkv_status spkv_take_gather(spkv_session *session, int32_t *reason, spkv_error *error);
/* `old`, which can be NULL, and the take that was gathered. Only a cohort needs no foil. */
spkv_status spkv_take_add(spkv_session *session, const spkv_voiceprint *old, bool with_foil,
                          spkv_voiceprint **grown, spkv_error *error);
/* The same as an adaptation, which fades as others follow. */
spkv_status spkv_take_adapt(spkv_session *session, const spkv_voiceprint *old,
                            spkv_voiceprint **adapted, spkv_error *error);

#endif
