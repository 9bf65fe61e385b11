/* Reading audio, as floats. */
#ifndef AUDIO_H
#define AUDIO_H

#include "decoder.h"

typedef struct {
    source from;
    decoder *decoder;
    spkv_audio_format format;
    float *block;
    uint64_t samples_read;
} audio_reader;

/* Fails for a rate or channels past the library's limits. The reader must not move while open. */
void audio_open(audio_reader *reader, const char *path);
/* Fills `block`, and returns how many samples of each channel it holds; 0 at the end. */
size_t audio_read(audio_reader *reader);
/* Whether the audio is arriving about as fast as it is spoken, and so may never end. */
bool audio_is_live(const audio_reader *reader);
/* Whether it is live and has gone on so long that, if nobody has spoken yet, nobody will. */
bool audio_has_waited(const audio_reader *reader, const spkv_setup *setup);
void audio_close(audio_reader *reader);

typedef struct {
    const char *name;
    spkv_audio_format format;
    float *samples;
    size_t count;
} clip;

clip clip_read(const char *path);

/* A finished session that has heard the whole file or clip. */
spkv_session *hear_file(const spkv_setup *setup, const char *path);
spkv_session *hear_clip(const spkv_setup *setup, const clip *sound);

/* Starts as zeros. The caller frees the session. */
typedef struct {
    spkv_session *session;
    spkv_audio_format format;
} listener;

/* As hear_file(), for many files under one set-up: it resets the session if the format allows. */
void hear_next_file(listener *reused, const spkv_setup *setup, const char *path);

#endif
