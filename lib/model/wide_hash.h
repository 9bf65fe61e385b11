/* The hash of model format 2. FNV-1a takes a byte at a time, and on a network of megabytes would
 * take longer than all the rest of loading it. */
#ifndef SPKV_MODEL_WIDE_HASH_H
#define SPKV_MODEL_WIDE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* `size` is a multiple of 4. */
uint64_t spkv_wide_hash(const void *data, size_t size);

#endif
