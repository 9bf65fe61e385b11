/* Undoing a channel that tilts or narrows the spectrum more than any voice does. The built-in
 * network's input has a floor, under which such a channel would push most of what tells voices
 * apart. */
#ifndef SPKV_NETWORK_EQUALISER_H
#define SPKV_NETWORK_EQUALISER_H

#include <stdbool.h>

/* The gains for each filter's power that flatten the smoothed long-term spectrum. Returns false,
 * and writes none, for a shape that speech has by itself. */
bool spkv_equalise(const float *powers, int frames, int filters, float *gains);

#endif
