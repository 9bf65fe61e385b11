/* Enrolling all the speakers of a list. */
#ifndef ROSTER_H
#define ROSTER_H

#include "list.h"
#include "verifier.h"

typedef struct {
    size_t count;                  /* of speakers */
    spkv_voiceprint **voiceprints; /* NULL for one who could not be enrolled */
    spkv_gallery *gallery;         /* of the others, in order */
} roster;

/* One roster for each of the verifiers, from one reading of each clip. A take or a speaker that
 * enrolment refuses is reported and left out. */
roster *rosters_enroll(const verifier *systems, size_t system_count, const speaker_set *set,
                       int threads);
void rosters_free(roster *rosters, size_t count);

/* Fills one result for each speaker. One who is not enrolled gets no_result(). */
void roster_verify(const roster *enrolled, spkv_session *session, spkv_result *results);
spkv_result no_result(void);

/* False, with the cause in last_error, if enrolment refused; any other failure ends the process. */
bool was_taken(const char *subject, spkv_status status);

#endif
