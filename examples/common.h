/* What the examples share: stopping at an error, and reading a file with libsndfile. */
#ifndef EXAMPLES_COMMON_H
#define EXAMPLES_COMMON_H

#include <sndfile.h>
#include <spkv.h>
#include <stdio.h>
#include <stdlib.h>

static spkv_error error = {.size = sizeof error};

static inline void stop(const char *message) {
    fprintf(stderr, "%s\n", message);
    exit(2);
}

static inline void check(spkv_status status) {
    if (status != SPKV_OK) stop(error.message);
}

/* The caller frees the samples. */
typedef struct {
    spkv_audio_format format;
    float *samples;
    uint64_t count;
} recording;

static inline recording read_recording(const char *path) {
    SF_INFO info = {0};
    SNDFILE *file = sf_open(path, SFM_READ, &info);
    if (!file) stop(sf_strerror(NULL));
    recording audio = {
        {sizeof audio.format, (uint32_t)info.samplerate, (uint32_t)info.channels, SPKV_F32},
        calloc((size_t)info.frames, sizeof(float) * (size_t)info.channels),
        0};
    if (!audio.samples) stop("out of memory");
    audio.count = (uint64_t)sf_readf_float(file, audio.samples, info.frames);
    sf_close(file);
    return audio;
}

/* A finished session that has heard the file. */
static inline spkv_session *hear(const spkv_setup *setup, const char *path) {
    recording audio = read_recording(path);
    spkv_session *session;
    check(spkv_session_create(setup, &audio.format, &session, &error));
    check(spkv_session_feed(session, audio.samples, audio.count, &error));
    check(spkv_session_finish(session, &error));
    free(audio.samples);
    return session;
}

/* From one file with 5 s of speech or more. */
static inline spkv_voiceprint *enroll(const spkv_setup *setup, const char *path) {
    recording audio = read_recording(path);
    spkv_enrollment *enrollment;
    spkv_voiceprint *voiceprint;
    check(spkv_enrollment_create(setup, &audio.format, &enrollment, &error));
    check(spkv_enrollment_feed(enrollment, audio.samples, audio.count, &error));
    check(spkv_enrollment_finish(enrollment, &voiceprint, &error));
    spkv_enrollment_free(enrollment);
    free(audio.samples);
    return voiceprint;
}

#endif
