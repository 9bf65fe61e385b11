/* Whether channels hold different talkers, as the two sides of a call do. Microphones around one
 * talker rise and fall together, whereas each side of a call has bursts in which it alone is loud.
 */
#ifndef SPKV_FRONTEND_SIDES_H
#define SPKV_FRONTEND_SIDES_H

#include <stdbool.h>
#include <stdint.h>

/* One channel. Starts as zeros. */
typedef struct {
    float energy; /* of the open window */
    float floor;  /* follows the energy down at once, and up slowly */
    float lead_energy;
    uint32_t leads; /* windows in which it alone had a burst */
} side_tally;

enum { SIDE_WINDOWS_PER_SECOND = 32 };

void spkv_sides_close_window(side_tally *sides, uint32_t count);
bool spkv_sides_differ(const side_tally *sides, uint32_t count);

#endif
