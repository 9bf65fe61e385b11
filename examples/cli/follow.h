/* verify --follow. */
#ifndef FOLLOW_H
#define FOLLOW_H

#include "tool.h"

/* Prints the call's events as they happen, and returns the result at its end. */
spkv_result follow_call(const spkv_setup *setup, const char *path,
                        const spkv_voiceprint *voiceprint, const spkv_gallery *peers, bool json);

#endif
