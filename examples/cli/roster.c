#include "roster.h"

#include <math.h>
#include <stdlib.h>

#include "audio.h"
#include "workers.h"

typedef struct {
    const verifier *systems;
    size_t system_count;
    const speaker_set *set;
    roster *rosters;
} enrolling;

bool was_taken(const char *subject, spkv_status status) {
    if (status != SPKV_ERROR_TOO_LITTLE && status != SPKV_ERROR_OTHER_VOICE)
        check_for(subject, status);
    return status == SPKV_OK;
}

static void *enroll_speaker(void *shared, size_t index) {
    const enrolling *work = shared;
    const speaker_clips *speaker = &work->set->speakers[index];
    spkv_enrollment **enrollments = allocate(work->system_count, sizeof(spkv_enrollment *));
    for (size_t s = 0; s < work->system_count; s++)
        check(spkv_enrollment_create(&work->systems[s].setup, NULL, &enrollments[s], &last_error));
    for (size_t i = 0; i < speaker->count; i++) {
        clip sound = clip_read(speaker->clips[i]->path);
        for (size_t s = 0; s < work->system_count; s++) {
            spkv_session *session = hear_clip(&work->systems[s].setup, &sound);
            if (!was_taken(sound.name,
                           spkv_enrollment_add_session(enrollments[s], session, &last_error)))
                note("%s is left out: %s", sound.name, last_error.message);
            spkv_session_free(session);
        }
        free(sound.samples);
    }
    for (size_t s = 0; s < work->system_count; s++) {
        if (!was_taken(speaker->name,
                       spkv_enrollment_finish(enrollments[s], &work->rosters[s].voiceprints[index],
                                              &last_error)))
            note("'%s' is not enrolled: %s", speaker->name, last_error.message);
        spkv_enrollment_free(enrollments[s]);
    }
    free(enrollments);
    return NULL;
}

roster *rosters_enroll(const verifier *systems, size_t system_count, const speaker_set *set,
                       int threads) {
    roster *rosters = allocate(system_count, sizeof *rosters);
    for (size_t s = 0; s < system_count; s++)
        rosters[s] = (roster){set->count, allocate(set->count, sizeof(spkv_voiceprint *)), NULL};
    enrolling work = {systems, system_count, set, rosters};
    run_job(&(job){"enrolling", set->count, enroll_speaker, NULL, &work}, threads);
    for (roster *next = rosters; next < rosters + system_count; next++) {
        check(spkv_gallery_create(&systems[next - rosters].setup, &next->gallery, &last_error));
        for (size_t i = 0; i < set->count; i++)
            if (next->voiceprints[i])
                check(spkv_gallery_add(next->gallery, "-", next->voiceprints[i], &last_error));
    }
    return rosters;
}

void rosters_free(roster *rosters, size_t count) {
    for (roster *next = rosters; next < rosters + count; next++) {
        for (size_t i = 0; i < next->count; i++) spkv_voiceprint_free(next->voiceprints[i]);
        free(next->voiceprints);
        spkv_gallery_free(next->gallery);
    }
    free(rosters);
}

spkv_result no_result(void) {
    return (spkv_result){.size = sizeof(spkv_result), .score = NAN, .raw_score = NAN, .llr = NAN};
}

void roster_verify(const roster *enrolled, spkv_session *session, spkv_result *results) {
    *results = no_result();
    check(spkv_session_verify_each(session, enrolled->gallery, results, enrolled->count,
                                   &last_error));
    size_t scored = (size_t)spkv_gallery_count(enrolled->gallery);
    for (size_t i = enrolled->count; i-- > 0;)
        results[i] = enrolled->voiceprints[i] ? results[--scored] : no_result();
}
