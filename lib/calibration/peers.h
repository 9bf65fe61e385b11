/* What the other speakers of a site show of its impostors: their ratios against the same audio. */
#ifndef SPKV_CALIBRATION_PEERS_H
#define SPKV_CALIBRATION_PEERS_H

#include "calibration/score_map.h"

enum { LEAST_PEERS = 10, MOST_PEERS = 64, TAIL_PEERS = 100 };

void spkv_sort_falling(float *values, size_t count);

/* The mean of the best quarter, but for the very best, among whom are the speaker and whoever is
 * claimed. It sorts them. -INFINITY if they are too few. */
float spkv_peer_level(float *llrs, size_t count);

/* What to take from every ratio of audio that suits a site's speakers unusually well. */
static inline float site_penalty(const score_map *map, float peer_level) {
    return MAX(peer_level - map->usual_peer_level, 0.0F);
}

/* What a stranger's best match among `members` reaches at `rate`, judging by the `count` best
 * ratios of this search after the first. It sorts them. */
double spkv_tail_threshold(float *llrs, size_t count, size_t members, double rate);

#endif
