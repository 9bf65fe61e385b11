/* Running a speaker network: segments of mel powers to pooled sums, and sums to an embedding.
 *
 * A segment runs by itself, with its own mean and padding. What it leaves is a row of
 * pooled_sum_count() doubles: for each channel the sums of w, w x and w x^2 over time, where w is
 * the attention weight. Rows add. The sum of any rows, from any segments, stands for all of that
 * audio, and spkv_network_embed turns it into an embedding for a small fraction of a segment's
 * cost. So to follow who speaks, run each segment once, and pool again whichever stretches of it
 * are of interest. A stretch has still seen its segment: its mean, and as much of it as the layers
 * reach.
 *
 * `scratch` is `net->arena` bytes from spkv_alloc. Between calls it keeps only what the latest
 * segment pooled. */
#ifndef SPKV_NETWORK_NETWORK_H
#define SPKV_NETWORK_NETWORK_H

#include "network/graph.h"

static inline size_t pooled_sum_count(const network *net) { return 3 * (size_t)net->channels; }

/* Runs one segment of at most MAX_SEGMENT_FRAMES, and adds it to `sums`. The built-in network hears
 * it through its equaliser, unless `as_recorded`. */
void spkv_network_pool(const network *net, const kernel_set *kernels, const float *powers,
                       int frames, bool as_recorded, double *sums, void *scratch);
/* Adds a stretch of the latest segment, which had `frames`, to `sums`. */
void spkv_network_pool_again(const network *net, const kernel_set *kernels, int frames, int first,
                             int end, double *sums, void *scratch);
/* Writes `net->embedding` values, not normalised. */
void spkv_network_embed(const network *net, const kernel_set *kernels, const double *sums,
                        float *embedding, void *scratch);

#endif
