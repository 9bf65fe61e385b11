/* A stretch of a recording that is taken to have one speaker. */
#ifndef SPKV_CONVERSATION_PIECE_H
#define SPKV_CONVERSATION_PIECE_H

#include <stdbool.h>

enum { NOBODY = -1 };

typedef struct piece {
    int first, end; /* rows of the tape */
    float seconds;  /* of speech */
    bool after_pause;
    const float *vector; /* of unit length */

    /* Filled by clustering. */
    int speaker;
    bool doubtful;                /* by itself it is more like another speaker */
    const struct piece *original; /* if it is the same sound again, as of a recorded message */
} piece;

#endif
