/* Whole files, by UTF-8 path. */
#ifndef SPKV_BASE_FILE_H
#define SPKV_BASE_FILE_H

#include "base/container.h"

/* Appends the file to `contents`, whose data the caller frees even after a failure. */
spkv_status spkv_file_read(const char *path, size_t max_size, growing_array *contents,
                           spkv_error *error);
/* Makes an empty file that its owner alone can read, unless the path exists. */
spkv_status spkv_file_create(const char *path, spkv_error *error);
/* SPKV_ERROR_NOT_FOUND or SPKV_ERROR_IO, with the system's words for `code`. */
spkv_status spkv_file_error(int code, const char *action, const char *path, spkv_error *error);

#endif
