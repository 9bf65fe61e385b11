/* What is no part of the conversation: music or noise that passes for speech now and then,
 * and talk in the distance, which the VAD hears at any level. */
#ifndef SPKV_CONVERSATION_BACKGROUND_H
#define SPKV_CONVERSATION_BACKGROUND_H

#include "conversation/piece.h"
#include "conversation/tape.h"

/* Gives such pieces to NOBODY. Returns how many they were, or -1 if memory is short. */
int spkv_dismiss_background(const row_tape *tape, piece *pieces, int count, int speakers);

#endif
