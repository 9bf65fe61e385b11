/* This process: its number, its clocks, and its forks. */
#ifndef SPKV_PLATFORM_PROCESS_H
#define SPKV_PLATFORM_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

int64_t spkv_process_id(void);
/* Since 1970. */
int64_t spkv_wall_nanoseconds(void);
/* From any start; it never runs backwards. */
int64_t spkv_steady_milliseconds(void);

/* Around work whose locks a child must not inherit: a fork on another thread waits for it, for some
 * seconds. False, and nothing to release, in a child whose fork gave up waiting. */
bool spkv_forks_hold(void);
void spkv_forks_release(void);

#endif
