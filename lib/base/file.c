#include "base/file.h"

#include <errno.h>

#include "platform/files.h"

enum { READ_STEP = 1 << 20 };

spkv_status spkv_file_error(int code, const char *action, const char *path, spkv_error *error) {
    char cause[128];
    spkv_system_describe(code, cause, sizeof cause);
    return FAIL(error, code == ENOENT ? SPKV_ERROR_NOT_FOUND : SPKV_ERROR_IO, "cannot %s %s: %s",
                action, path, cause);
}

static spkv_status read_to_end(int file, uint64_t size, const char *path, size_t max_size,
                               growing_array *contents, spkv_error *error) {
    if (size <= max_size && !spkv_array_reserve(contents, (size_t)size + READ_STEP))
        return FAIL_MEMORY(error);
    while (size <= max_size && contents->size <= max_size) {
        if (!spkv_array_reserve(contents, READ_STEP)) return FAIL_MEMORY(error);
        size_t got;
        int code = spkv_system_read(file, (char *)contents->data + contents->size, READ_STEP, &got);
        if (code) return spkv_file_error(code, "read", path, error);
        if (!got) return SPKV_OK;
        contents->size += got;
    }
    return FAIL(error, SPKV_ERROR_LIMIT, "%s is past the limit of %zu bytes", path, max_size);
}

spkv_status spkv_file_read(const char *path, size_t max_size, growing_array *contents,
                           spkv_error *error) {
    int file;
    uint64_t size;
    int code = spkv_system_open(path, &file, &size);
    if (code) return spkv_file_error(code, "open", path, error);
    spkv_status status = read_to_end(file, size, path, max_size, contents, error);
    spkv_system_close(file);
    return status;
}

spkv_status spkv_file_create(const char *path, spkv_error *error) {
    int code = spkv_system_create(path);
    return !code || code == EEXIST ? SPKV_OK : spkv_file_error(code, "create", path, error);
}

spkv_status spkv_bytes_save(const spkv_bytes *bytes, const char *path, spkv_error *error) {
    REQUIRE(bytes != NULL && path != NULL);
    int code = spkv_system_replace(path, bytes->data, bytes->size);
    if (code == ESPIPE)
        return FAIL(error, SPKV_ERROR_IO, "cannot replace %s: it is not a regular file", path);
    return code ? spkv_file_error(code, "write", path, error) : SPKV_OK;
}
