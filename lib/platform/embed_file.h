/* Data files that the build turns into arrays, with generators/embed.c. */
#ifndef SPKV_PLATFORM_EMBED_FILE_H
#define SPKV_PLATFORM_EMBED_FILE_H

#include <stddef.h>
#include <stdint.h>

/* Declares spkv_data_NAME, aligned for any vector, and spkv_data_NAME_size, in bytes. */
#define EMBEDDED_FILE(name)                                                                        \
    extern const uint64_t spkv_data_##name[];                                                      \
    extern const size_t spkv_data_##name##_size

#endif
