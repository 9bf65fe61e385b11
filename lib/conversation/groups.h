/* Groups of pieces, and whether two of them are one voice.
 *
 * Pieces are short, so their embeddings are mostly noise, by an amount that depends on the network
 * and on the recording. The "likeness" of two groups is the mean cosine between their pieces, each
 * corrected for its length. A group's likeness to itself, over pairs of different pieces, shows how
 * much the noise takes away. The ratio of the two is the cosine between the voices themselves,
 * which is near 1 for one speaker under any network. */
#ifndef SPKV_CONVERSATION_GROUPS_H
#define SPKV_CONVERSATION_GROUPS_H

#include "conversation/piece.h"
#include "scoring/cosines.h"

enum { MOST_GROUPS = 256 };

typedef struct {
    float sum[MAX_EMBEDDING]; /* of the pieces' weighted vectors */
    double weight, seconds;
    double weight_squares, second_squares;
    double self_likeness;
} group;

typedef struct {
    int dimension;
    double common;         /* the part of every cosine that says nothing of the speaker */
    double usual_likeness; /* within one speaker */
    int count, merged;     /* groups, and how many of those have since gone into another */
    group groups[MOST_GROUPS];
    int merged_into[MOST_GROUPS];              /* its own number if it has not */
    double products[MOST_GROUPS][MOST_GROUPS]; /* of their sums */
} grouping;

typedef struct {
    int kept, gone;
    double distance;
} group_pair;

/* Makes a group of each speaker's pieces. It numbers the speakers anew, in the order in which they
 * first speak. Their numbers are below MOST_GROUPS. */
void spkv_group(grouping *all, piece *const *pieces, int count);
/* Of two or more groups, the pair whose pieces are most alike. */
group_pair spkv_likest_pair(const grouping *all);
/* The pair that is likeliest to be one voice. Its distance is negative if it is taken for one. */
group_pair spkv_closest_voices(grouping *all);
/* This keeps only what choosing pairs needs. The pieces follow later, and are then grouped anew. */
void spkv_merge(grouping *all, group_pair pair);
void spkv_follow_merges(const grouping *all, piece *const *pieces, int count);
/* How well the piece suits each group, leaving itself out: about 1 a second for its own. */
void spkv_fits(const grouping *all, const piece *next, double *fits);

static inline int groups_left(const grouping *all) { return all->count - all->merged; }

#endif
