/* One speaker under one model. */
#ifndef SPKV_MODEL_VOICEPRINT_H
#define SPKV_MODEL_VOICEPRINT_H

#include "calibration/score_map.h"

enum { MAX_PAYLOAD = 4 << 20 };

typedef struct {
    uint64_t fingerprint;
    const char *strategy, *payload_name;
    uint32_t payload_version, takes;
    speech_quality speech;
    float sounds[SOUND_CELLS]; /* in any unit */
    uint32_t payload_size;
    const void *payload;
    const void *enrolled; /* the payload without what adaptation has added */
} voiceprint_fields;

struct spkv_voiceprint {
    holder_count holders;
    const void *data; /* the saved form, which the fields point into */
    size_t size;
    uint64_t checksum;
    voiceprint_fields fields;
    enrolled_quality quality;
};

spkv_status spkv_voiceprint_make(const voiceprint_fields *fields, spkv_voiceprint **voiceprint,
                                 spkv_error *error);

#endif
