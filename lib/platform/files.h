/* Files, by UTF-8 path. Each call returns 0 or an errno value. */
#ifndef SPKV_PLATFORM_FILES_H
#define SPKV_PLATFORM_FILES_H

#include <stddef.h>
#include <stdint.h>

/* `*size` is 0 for a file that has none, such as a pipe. */
int spkv_system_open(const char *path, int *file, uint64_t *size);
/* `*got` is 0 at the end. */
int spkv_system_read(int file, void *data, size_t size, size_t *got);
void spkv_system_close(int file);
/* An empty file that its owner alone can read; EEXIST if the path is taken. */
int spkv_system_create(const char *path);
/* Whole or not at all, and on disk on return. A link stays, and the file that it names is replaced.
 * ESPIPE if that is not a regular file. */
int spkv_system_replace(const char *path, const void *data, size_t size);
/* The errno value for a code of the system's own, which on Windows is GetLastError's. */
int spkv_system_errno(int native_code);
void spkv_system_describe(int code, char *text, size_t size);

#endif
