#include "source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define UNKNOWN_LENGTH ((sf_count_t)1 << 40)

/* A header's parser looks past the audio for more chunks. That far ahead, a pipe seems to end. */
enum { BLOCK = 1 << 16, FARTHEST_SKIP = 1 << 16, MOST_KEPT = 1 << 30 };

void source_open(source *from, const char *path) {
    bool standard = strcmp(path, "-") == 0;
    *from = (source){.name = standard ? "standard input" : path, .keeping = true};
    from->descriptor = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    struct stat status;
    if (from->descriptor < 0 || fstat(from->descriptor, &status) != 0)
        fail("cannot open %s: %s", from->name, strerror(errno));
    check_input(&status);
    if (isatty(from->descriptor)) fail("%s is a terminal, not audio", from->name);
    from->is_pipe = !S_ISREG(status.st_mode);
    from->length = from->is_pipe ? UNKNOWN_LENGTH : status.st_size;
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

static size_t take(source *from, void *bytes, size_t count) {
    double start = now();
    ssize_t got = read(from->descriptor, bytes, count);
    if (got < 0) fail("cannot read %s: %s", from->name, strerror(errno));
    from->seconds_waited += now() - start;
    from->taken += got;
    return (size_t)got;
}

static void keep_until(source *from, sf_count_t end) {
    for (size_t got = 1; got && from->taken < end; from->kept_size += got) {
        if (from->kept_size >= MOST_KEPT)
            fail("%s is past the limit of 1 GiB for this format in a pipe", from->name);
        if (from->kept_size % BLOCK == 0)
            from->kept = grow(from->kept, from->kept_size / BLOCK, BLOCK);
        got = take(from, from->kept + from->kept_size, BLOCK - from->kept_size % BLOCK);
    }
}

void source_take_all(source *from) {
    if (!from->is_pipe) return;
    keep_until(from, UNKNOWN_LENGTH);
    from->length = from->taken;
}

static sf_count_t read_pipe(source *from, unsigned char *bytes, sf_count_t count,
                            sf_count_t start) {
    if (from->keeping && start <= from->taken + FARTHEST_SKIP) keep_until(from, start + count);
    sf_count_t done = MAX(MIN(count, (sf_count_t)from->kept_size - start), 0);
    if (done) memcpy(bytes, from->kept + start, (size_t)done);
    for (size_t got = 1; got && !from->keeping && done < count && start + done == from->taken;
         done += (sf_count_t)got)
        got = take(from, bytes + done, (size_t)(count - done));
    return done;
}

static sf_count_t read_source(void *bytes, sf_count_t count, void *self) {
    source *from = self;
    sf_count_t start = from->origin + from->position;
    sf_count_t got = from->is_pipe ? read_pipe(from, bytes, count, start)
                                   : pread(from->descriptor, bytes, (size_t)count, start);
    if (got < 0) fail("cannot read %s: %s", from->name, strerror(errno));
    from->position += got;
    return got;
}

size_t source_peek(source *from, void *bytes, size_t count) {
    sf_count_t got = read_source(bytes, (sf_count_t)count, from);
    from->position -= got;
    return (size_t)got;
}

static sf_count_t length_of(void *self) { return ((source *)self)->length; }

static sf_count_t position_in(void *self) { return ((source *)self)->position; }

static sf_count_t seek_source(sf_count_t offset, int whence, void *self) {
    source *from = self;
    sf_count_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? from->position : from->length;
    if (offset < -base) return -1;
    return from->position = base + MIN(offset, 2 * UNKNOWN_LENGTH);
}

SF_VIRTUAL_IO source_calls = {length_of, seek_source, read_source, NULL, position_in};
