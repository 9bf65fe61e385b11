/* Giving each piece a speaker. */
#ifndef SPKV_CONVERSATION_CLUSTERING_H
#define SPKV_CONVERSATION_CLUSTERING_H

#include "conversation/piece.h"

enum { MOST_GIVEN_SPEAKERS = 64 };

/* Numbers the speakers in the order in which they first speak, and passes over pieces that are
 * NOBODY's. `wanted` is how many there are, or 0. Returns their count, or -1 if memory is short. */
int spkv_cluster(piece *pieces, int count, int dimension, int wanted);

#endif
