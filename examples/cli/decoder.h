/* Any recording as interleaved floats, through libavcodec. */
#ifndef DECODER_H
#define DECODER_H

#include "source.h"

typedef struct decoder decoder;

/* The format is that of the first audio. Any that follows in another is converted to it. */
decoder *decoder_open(source *from, spkv_audio_format *format);
/* Returns how many samples of each channel there are, until the next call; 0 at the end. */
size_t decoder_read(decoder *self, float **samples);
void decoder_close(decoder *self);

#endif
