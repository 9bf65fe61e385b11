#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_PATH_BYTES = 4096, READ_STEP = 1 << 20 };

#ifdef _WIN32
#include <windows.h>

typedef struct {
    wchar_t text[MAX_PATH_BYTES];
} wide_path;

static const wchar_t *widen(const char *path, wide_path *wide) {
    int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide->text,
                                     COUNT_OF(wide->text));
    return length ? wide->text : L"";
}

static int open_file(const char *path, int flags) {
    return _wopen(widen(path, &(wide_path){0}), flags | O_BINARY | O_NOINHERIT, S_IREAD | S_IWRITE);
}

static int replace_file(const char *from, const char *to) {
    errno = EACCES;
    return MoveFileExW(widen(from, &(wide_path){0}), widen(to, &(wide_path){0}),
                       MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)
               ? 0
               : -1;
}

#define unlink(path) _wunlink(widen(path, &(wide_path){0}))
#define fsync _commit
#define strerror_r(code, text, size) strerror_s(text, size, code)
#else
static int open_file(const char *path, int flags) { return open(path, flags | O_CLOEXEC, 0600); }

static int replace_file(const char *from, const char *to) { return rename(from, to); }
#endif

spkv_status spkv_file_error(int code, const char *action, const char *path, spkv_error *error) {
    char cause[128] = "";
    (void)strerror_r(code, cause, sizeof cause);
    return FAIL(error, code == ENOENT ? SPKV_ERROR_NOT_FOUND : SPKV_ERROR_IO, "cannot %s %s: %s",
                action, path, cause);
}

static spkv_status read_to_end(int file, const char *path, size_t max_size, growing_array *contents,
                               spkv_error *error) {
    struct stat status;
    bool too_large = fstat(file, &status) == 0 && (uint64_t)status.st_size > max_size;
    while (!too_large) {
        if (!spkv_array_reserve(contents, READ_STEP)) return FAIL_MEMORY(error);
        ssize_t got = read(file, (char *)contents->data + contents->size, READ_STEP);
        if (got == 0) return SPKV_OK;
        if (got < 0 && errno != EINTR) return spkv_file_error(errno, "read", path, error);
        contents->size += (size_t)MAX(got, 0);
        too_large = contents->size > max_size;
    }
    return FAIL(error, SPKV_ERROR_LIMIT, "%s is past the limit of %zu bytes", path, max_size);
}

spkv_status spkv_file_read(const char *path, size_t max_size, growing_array *contents,
                           spkv_error *error) {
    int file = open_file(path, O_RDONLY);
    if (file < 0) return spkv_file_error(errno, "open", path, error);
    spkv_status status = read_to_end(file, path, max_size, contents, error);
    close(file);
    return status;
}

spkv_status spkv_file_create(const char *path, spkv_error *error) {
    int file = open_file(path, O_WRONLY | O_CREAT | O_EXCL);
    if (file >= 0) close(file);
    return file >= 0 || errno == EEXIST ? SPKV_OK : spkv_file_error(errno, "create", path, error);
}

/* Returns 0 or an errno value, and closes the file. */
static int write_and_close(int file, const char *data, size_t size) {
    int code = 0;
    while (size && !code) {
        ssize_t put = write(file, data, MIN(size, (size_t)READ_STEP));
        if (put < 0 && errno != EINTR) code = errno;
        data += MAX(put, 0);
        size -= (size_t)MAX(put, 0);
    }
    if (!code && fsync(file) != 0) code = errno;
    return close(file) != 0 && !code ? errno : code;
}

spkv_status spkv_bytes_save(const spkv_bytes *bytes, const char *path, spkv_error *error) {
    REQUIRE(bytes != NULL && path != NULL);
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return FAIL(error, SPKV_ERROR_IO, "cannot replace %s: it is not a regular file", path);
    char partial[MAX_PATH_BYTES];
    int file = -1;
    for (unsigned attempt = 0; file < 0; attempt++) {
        if (snprintf(partial, sizeof partial, "%s.%u.partial", path, attempt) >= MAX_PATH_BYTES)
            return spkv_file_error(ENAMETOOLONG, "write", path, error);
        file = open_file(partial, O_WRONLY | O_CREAT | O_EXCL);
        if (file < 0 && errno != EEXIST) return spkv_file_error(errno, "write", path, error);
    }
    int code = write_and_close(file, bytes->data, bytes->size);
    if (!code && replace_file(partial, path) != 0) code = errno;
    if (!code) return SPKV_OK;
    unlink(partial);
    return spkv_file_error(code, "write", path, error);
}
