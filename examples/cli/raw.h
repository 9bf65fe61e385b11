/* Audio with no header: what the command line or a file's ending says of it. */
#ifndef RAW_H
#define RAW_H

#include <libavcodec/codec_id.h>

#include "tool.h"

typedef struct {
    enum AVCodecID codec;
    int rate, channels;
} raw_format;

/* For all later files. A rate of 0 or a NULL encoding was not given. */
void raw_describe(int rate, int channels, const char *encoding);
bool raw_is_described(const char *name);
raw_format raw_format_of(const char *name);

#endif
