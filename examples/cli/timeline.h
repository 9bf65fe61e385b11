/* Who spoke when, as a picture. */
#ifndef TIMELINE_H
#define TIMELINE_H

#include "tool.h"

typedef struct {
    char *label;    /* the id, or else a number */
    const char *id; /* NULL unless the store has them */
    double seconds;
    spkv_result match; /* if there is a store */
} talker;

typedef struct {
    double rate, seconds;
    uint32_t talker_count;
    talker *talkers;
    uint64_t turn_count;
    spkv_turn *turns;
} conversation;

static inline double start_of(const conversation *heard, const spkv_turn *turn) {
    return (double)turn->first_sample / heard->rate;
}

static inline double length_of(const conversation *heard, const spkv_turn *turn) {
    return (double)(turn->end_sample - turn->first_sample) / heard->rate;
}

/* As SVG, with a lane for each speaker. */
void draw_timeline(const char *path, const char *title, const conversation *heard);

#endif
