/* Whether two stretches of one recording are one voice.
 *
 * It goes by the model's calibration, and by how alike the recording's own neighbouring stretches
 * are, so that the same constants serve any network. They and those of its users were chosen on
 * made-up recordings like those of tests/conversation/voices.py, with two unlike networks. */
#ifndef SPKV_SPEAKER_SAMENESS_H
#define SPKV_SPEAKER_SAMENESS_H

#include "speaker/engine.h"

typedef struct {
    const engine *core;
    float snr_db, deviation, typicality; /* of the recording, as in a trial's side */
} yardstick;

void spkv_centre_add(const engine *core, centre *to, const centre *added, float weight);
float spkv_centre_cosine(const engine *core, const centre *a, const centre *b);
/* For a recording with that voice in it. */
yardstick spkv_yardstick(const engine *core, const centre *voice, float snr_db);

/* The log-likelihood ratio of an ordinary trial between the two. */
float spkv_sameness(const yardstick *scale, const centre *a, const centre *b);
/* `core` is equipped, and its `ignored` has room. */
spkv_status spkv_ignored_add(const engine *core, const voiceprint_fields *fields,
                             spkv_error *error);
/* The highest ratio of a trial against any of the set-up's ignored voices, as `ignored` has them.
 * It allows for a line that all voices share, as any claim does. `which` can be NULL. */
float spkv_ignored_sameness(const yardstick *scale, const centre *ignored, const centre *voice,
                            int *which);
/* The sameness, less what one voice has within a recording at the least. */
float spkv_oneness(const yardstick *scale, float cosine, float seconds, float other_seconds);
/* Below this they are two voices, in a recording whose neighbours have that oneness. */
float spkv_least_oneness(float usual_oneness);

#endif
