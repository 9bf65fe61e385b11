/* The bytes of a file or of a pipe, by their offset. */
#ifndef SOURCE_H
#define SOURCE_H

#include "tool.h"

typedef struct {
    const char *name;
    int descriptor;
    bool is_pipe;
    int64_t length; /* negative until a pipe has ended */
    /* Of a pipe: its latest bytes, or all of them until `streaming` is set. */
    bool streaming;
    unsigned char *kept;
    size_t kept_size, capacity;
    int64_t taken;
    double seconds_waited;
} source;

/* "-" is standard input. */
void source_open(source *from, const char *path);
/* Waits for `least` bytes, and takes up to `most`. Fewer than `least` come only at the end. */
size_t source_read(source *from, int64_t offset, void *bytes, size_t least, size_t most);
/* Whether these bytes, at most 16, are at the offset. */
bool source_has(source *from, int64_t offset, const char *text);
/* This reads a pipe to its end. */
int64_t source_length(source *from);
void source_close(source *from);

#endif
