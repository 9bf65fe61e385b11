/* Cutting speech into pieces of about a second, wherever the speaker is likeliest to change. It
 * costs little beside a network, and a cut too many does no harm. */
#ifndef SPKV_CONVERSATION_CUTS_H
#define SPKV_CONVERSATION_CUTS_H

#include "frontend/quality.h"

enum { SHORTEST_PIECE = 50, LONGEST_PIECE = 150, MOST_CUT_ROWS = 1024, CUT_CEPSTRA = 20 };

typedef struct {
    double weight, power;
    double cepstra[CUT_CEPSTRA], squares[CUT_CEPSTRA];
} running_sums;

typedef struct {
    const kernel_set *kernels;
    int filters;
    float cosines[MAX_FILTERS][CUT_CEPSTRA];
    running_sums before[MOST_CUT_ROWS + 1]; /* of the rows before each */
    float merits[MOST_CUT_ROWS];            /* of a cut before each row */
} cutter;

void spkv_cutter_init(cutter *knife, const kernel_set *kernels, int filters);
/* Of at most MOST_CUT_ROWS. Call it before spkv_next_cut. */
void spkv_weigh_cuts(cutter *knife, const frame_rows *rows);
/* Where the piece that starts at `first` ends, if those rows are cut at their best place, and each
 * part again until it is short enough. `first` is 0 or an earlier answer. */
int spkv_next_cut(const cutter *knife, int first, int rows);

#endif
