/* A file or a pipe, as libsndfile wants to see it: with a length, and able to seek. */
#ifndef SOURCE_H
#define SOURCE_H

#include <sndfile.h>

#include "tool.h"

typedef struct {
    const char *name;
    int descriptor;
    bool is_pipe, keeping;
    sf_count_t origin, position, length; /* the last two count from the origin */
    /* Of a pipe: its first bytes, and how many have been taken from it in all. */
    unsigned char *kept;
    size_t kept_size;
    sf_count_t taken;
    double seconds_waited;
} source;

extern SF_VIRTUAL_IO source_calls;

/* "-" is standard input. A pipe's bytes are kept while `keeping` is set, as it is at first. */
void source_open(source *from, const char *path);
/* Reads a pipe to its end, for a format that must know its length. */
void source_take_all(source *from);
size_t source_peek(source *from, void *bytes, size_t count);
void source_close(source *from);

#endif
