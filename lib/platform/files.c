#include "platform/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_PATH_BYTES = 4096, MOST_AT_ONCE = 1 << 20, MOST_LINKS = 40 };

#ifdef _WIN32
#include <io.h>
#include <windows.h>

typedef struct {
    wchar_t text[MAX_PATH_BYTES];
} wide_path;

static const wchar_t *widen(const char *path, wide_path *wide) {
    int length =
        MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide->text, MAX_PATH_BYTES);
    return length ? wide->text : L"";
}

static int open_file(const char *path, int flags) {
    return _wopen(widen(path, &(wide_path){0}), flags | O_BINARY | O_NOINHERIT, S_IREAD | S_IWRITE);
}

static int follow_links(char *path) {
    wide_path wide;
    HANDLE file = CreateFileW(widen(path, &wide), 0, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL,
                              OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE) return 0;
    DWORD length = GetFinalPathNameByHandleW(file, wide.text, MAX_PATH_BYTES, 0);
    CloseHandle(file);
    if (!length || length >= MAX_PATH_BYTES) return 0;
    return WideCharToMultiByte(CP_UTF8, 0, wide.text, -1, path, MAX_PATH_BYTES, NULL, NULL)
               ? 0
               : ENAMETOOLONG;
}

int spkv_system_errno(int native_code) {
    switch (native_code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
        return EACCES;
    case ERROR_INVALID_NAME:
        return EINVAL;
    case ERROR_DISK_FULL:
        return ENOSPC;
    default:
        return EIO;
    }
}

static int rename_durably(char *from, const char *to) {
    return MoveFileExW(widen(from, &(wide_path){0}), widen(to, &(wide_path){0}),
                       MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)
               ? 0
               : spkv_system_errno((int)GetLastError());
}

static bool is_special(const char *path) {
    struct _stat64 status;
    return _wstat64(widen(path, &(wide_path){0}), &status) == 0 &&
           (status.st_mode & S_IFMT) != S_IFREG;
}

#define unlink(path) _wunlink(widen(path, &(wide_path){0}))
#define fsync _commit
#define strerror_r(code, text, size) strerror_s(text, size, code)
#else
#include <unistd.h>

static int open_file(const char *path, int flags) { return open(path, flags | O_CLOEXEC, 0600); }

int spkv_system_errno(int native_code) { return native_code; }

static bool is_special(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static int follow_links(char *path) {
    for (int links = 0; links < MOST_LINKS; links++) {
        char target[MAX_PATH_BYTES];
        ssize_t length = readlink(path, target, sizeof target);
        if (length <= 0) return 0;
        size_t kept = *target == '/' ? 0 : folder_length(path);
        if (kept + (size_t)length >= MAX_PATH_BYTES) return ENAMETOOLONG;
        memcpy(path + kept, target, (size_t)length);
        path[kept + (size_t)length] = 0;
    }
    return ELOOP;
}

/* The file is in place once it is renamed, so a folder that cannot be synced is no failure. */
static int rename_durably(char *from, const char *to) {
    if (rename(from, to) != 0) return errno;
    memcpy(from + folder_length(from), ".", sizeof ".");
    int folder = open_file(from, O_RDONLY);
    if (folder < 0) return 0;
    fsync(folder);
    close(folder);
    return 0;
}
#endif

void spkv_system_describe(int code, char *text, size_t size) {
    *text = 0;
    (void)strerror_r(code, text, size);
}

int spkv_system_open(const char *path, int *file, uint64_t *size) {
    *file = open_file(path, O_RDONLY);
    if (*file < 0) return errno;
    struct stat status;
    *size = fstat(*file, &status) == 0 ? (uint64_t)status.st_size : 0;
    return 0;
}

int spkv_system_read(int file, void *data, size_t size, size_t *got) {
    ptrdiff_t count;
    do count = read(file, data, size);
    while (count < 0 && errno == EINTR);
    *got = count < 0 ? 0 : (size_t)count;
    return count < 0 ? errno : 0;
}

void spkv_system_close(int file) { close(file); }

int spkv_system_create(const char *path) {
    int file = open_file(path, O_WRONLY | O_CREAT | O_EXCL);
    if (file < 0) return errno;
    close(file);
    return 0;
}

static int write_and_close(int file, const char *data, size_t size) {
    int code = 0;
    for (size_t done = 0; done < size && !code;) {
        ptrdiff_t put =
            write(file, data + done, size - done < MOST_AT_ONCE ? size - done : MOST_AT_ONCE);
        if (put >= 0) done += (size_t)put;
        else if (errno != EINTR) code = errno;
    }
    if (!code && fsync(file) != 0) code = errno;
    if (close(file) != 0 && !code) code = errno;
    return code;
}

int spkv_system_replace(const char *path, const void *data, size_t size) {
    if (is_special(path)) return ESPIPE;
    char target[MAX_PATH_BYTES], partial[MAX_PATH_BYTES];
    if (snprintf(target, sizeof target, "%s", path) >= MAX_PATH_BYTES) return ENAMETOOLONG;
    int code = follow_links(target), file = -1;
    if (code) return code;
    for (unsigned attempt = 0; file < 0; attempt++) {
        if (snprintf(partial, sizeof partial, "%s.%u.partial", target, attempt) >= MAX_PATH_BYTES)
            return ENAMETOOLONG;
        file = open_file(partial, O_WRONLY | O_CREAT | O_EXCL);
        if (file < 0 && errno != EEXIST) return errno;
    }
    code = write_and_close(file, data, size);
    if (!code) code = rename_durably(partial, target);
    if (code) unlink(partial);
    return code;
}
