#include "frontend/sides.h"

#include "base/memory.h"

enum { LEAST_LEADS = SIDE_WINDOWS_PER_SECOND / 2 };

/* Ratios of energy. A burst stands so far above its channel's floor, and a lead above the mean
 * of the other channels. */
#define BURST 10.0F
#define LEAD 30.0F
#define FLOOR_RISE 1.4F
#define DEEPEST_FLOOR 1e-3F
/* Fainter than this beside the loudest side is crosstalk, or clicks on an idle line. */
#define FAINTEST_SIDE 1e-3F

void spkv_sides_close_window(side_tally *sides, uint32_t count) {
    side_tally *loudest = sides;
    float total = 0;
    for (side_tally *side = sides; side < sides + count; side++) {
        side->floor = CLAMP(side->floor * FLOOR_RISE, side->energy * DEEPEST_FLOOR, side->energy);
        if (side->energy > loudest->energy) loudest = side;
        total += side->energy;
    }
    float others = (total - loudest->energy) / (float)(count - 1);
    if (loudest->energy > BURST * loudest->floor && loudest->energy > LEAD * others) {
        loudest->leads += loudest->leads < LEAST_LEADS;
        loudest->lead_energy += loudest->energy;
    }
    for (uint32_t i = 0; i < count; i++) sides[i].energy = 0;
}

bool spkv_sides_differ(const side_tally *sides, uint32_t count) {
    float most = 0;
    int talkers = 0;
    for (uint32_t i = 0; i < count; i++) most = MAX(most, sides[i].lead_energy);
    for (uint32_t i = 0; i < count; i++)
        talkers += sides[i].leads == LEAST_LEADS && sides[i].lead_energy > FAINTEST_SIDE * most;
    return talkers > 1;
}
