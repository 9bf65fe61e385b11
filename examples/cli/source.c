#include "source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LEAST_KEPT = 1 << 20, MOST_KEPT = 1 << 30 };

void source_open(source *from, const char *path) {
    bool standard = strcmp(path, "-") == 0;
    *from = (source){.name = standard ? "standard input" : path};
    from->descriptor = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    struct stat status;
    if (from->descriptor < 0 || fstat(from->descriptor, &status) != 0)
        fail("cannot open %s: %s", from->name, strerror(errno));
    check_input(&status);
    from->is_pipe = !S_ISREG(status.st_mode);
    if (from->is_pipe && isatty(from->descriptor)) fail("%s is a terminal, not audio", from->name);
    from->length = from->is_pipe ? -1 : status.st_size;
}

void source_close(source *from) {
    close(from->descriptor);
    free(from->kept);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void make_room(source *from) {
    if (from->streaming && from->kept_size > LEAST_KEPT) {
        memmove(from->kept, from->kept + from->kept_size - LEAST_KEPT, LEAST_KEPT);
        from->kept_size = LEAST_KEPT;
        return;
    }
    if (from->capacity >= MOST_KEPT)
        fail("%s is past the limit of 1 GiB for this format in a pipe", from->name);
    from->capacity = 2 * MAX(from->capacity, (size_t)LEAST_KEPT);
    from->kept = realloc(from->kept, from->capacity);
    if (!from->kept) fail("out of memory");
}

static void take_until(source *from, int64_t end) {
    while (from->length < 0 && from->taken < end) {
        if (from->kept_size == from->capacity) make_room(from);
        double start = now();
        ssize_t got =
            read(from->descriptor, from->kept + from->kept_size, from->capacity - from->kept_size);
        if (got < 0) fail("cannot read %s: %s", from->name, strerror(errno));
        /* A slow start, as of a download, is no sign of someone speaking. */
        if (from->taken) from->seconds_waited += now() - start;
        from->kept_size += (size_t)got;
        from->taken += got;
        if (!got) from->length = from->taken;
    }
}

size_t source_read(source *from, int64_t offset, void *bytes, size_t least, size_t most) {
    if (from->length >= 0 && offset >= from->length) return 0;
    if (!from->is_pipe) {
        ssize_t got = pread(from->descriptor, bytes, most, offset);
        if (got < 0) fail("cannot read %s: %s", from->name, strerror(errno));
        return (size_t)got;
    }
    take_until(from, offset + (int64_t)least);
    int64_t ahead = from->taken - offset;
    if (ahead <= 0) return 0;
    if (ahead > (int64_t)from->kept_size)
        fail("%s cannot be read from a pipe; save it as a file", from->name);
    size_t count = MIN(most, (size_t)ahead);
    memcpy(bytes, from->kept + from->kept_size - ahead, count);
    return count;
}

bool source_has(source *from, int64_t offset, const char *text) {
    char found[16];
    size_t size = strlen(text);
    return source_read(from, offset, found, size, size) == size && memcmp(found, text, size) == 0;
}

int64_t source_length(source *from) {
    take_until(from, INT64_MAX);
    return from->length;
}
