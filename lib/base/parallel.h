/* Running numbered jobs on several threads. */
#ifndef SPKV_BASE_PARALLEL_H
#define SPKV_BASE_PARALLEL_H

#include <stddef.h>

enum { MAX_THREADS = 64 };

/* Calls `job` for each index below `count`, on up to `threads` threads including this one. */
void spkv_parallel(size_t threads, size_t count, void (*job)(void *shared, size_t index),
                   void *shared);

#endif
