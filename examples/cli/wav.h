/* Where a WAV file's audio really lies. A recorder that streams, crashes or appends leaves a wrong
 * length in the header; FFmpeg either believes it, or takes any tags at the end for audio. */
#ifndef WAV_H
#define WAV_H

#include "source.h"

typedef struct {
    int64_t start, end; /* as the header has it */
    bool big_endian;
} wav_data;

/* False unless a WAV file begins at `origin`. */
bool wav_find_data(source *from, int64_t origin, wav_data *data);

typedef enum { WAV_NOTHING, WAV_MORE_AUDIO, WAV_ANOTHER_FILE, WAV_UNKNOWN_BYTES } wav_sequel;

/* What follows the stated end, tags apart, and the offset at which it does. */
wav_sequel wav_look_past(source *from, const wav_data *data, int64_t *offset);

#endif
