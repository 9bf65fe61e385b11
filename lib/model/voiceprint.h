/* One speaker under one model. */
#ifndef SPKV_MODEL_VOICEPRINT_H
#define SPKV_MODEL_VOICEPRINT_H

#include "frontend/quality.h"
#include "phrase/pattern.h"
#include "scoring/cosines.h"

enum { MAX_PAYLOAD = 4 << 20 };

/* The mean over the takes of what their foils showed; calibration/trial.h says what those are. */
typedef struct {
    float nearness, self_score; /* for a strategy without embeddings */
    uint32_t dimension;
    float scale;
    const int8_t *levels;
} foil_record;

typedef struct {
    uint64_t fingerprint;
    const char *strategy, *payload_name;
    uint32_t payload_version, takes;
    speech_quality speech;
    bool has_foil; /* not if release 1.0 made any of it, which measured no voicing either */
    foil_record foil;
    const phrase_pattern *phrase; /* or NULL; only its first pattern_size() bytes are there */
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
};

spkv_status spkv_voiceprint_make(const voiceprint_fields *fields, spkv_voiceprint **voiceprint,
                                 spkv_error *error);
spkv_status spkv_voiceprint_with_phrase(const spkv_voiceprint *voiceprint,
                                        const phrase_pattern *phrase, spkv_voiceprint **made,
                                        spkv_error *error);

#endif
