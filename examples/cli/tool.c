#include "tool.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "text.h"

_Thread_local spkv_error last_error = {.size = sizeof last_error};
static int failure_status = EXIT_ERROR;

__attribute__((format(printf, 1, 0))) static void report(const char *format, va_list arguments) {
    /* Nothing is allocated, since the message may be that memory has run out. */
    char message[16384];
    vsnprintf(message, sizeof message, format, arguments);
    flockfile(stderr);
    fputs(isatty(STDERR_FILENO) ? "\r\033[Kspkv: " : "spkv: ", stderr);
    write_text(stderr, message, AS_PLAIN);
    fputc('\n', stderr);
    funlockfile(stderr);
}

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(format, arguments);
    va_end(arguments);
}

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(format, arguments);
    va_end(arguments);
    /* Other threads may be running, so no exit handlers may. */
    fflush(stdout);
    if (failure_status != EXIT_ERROR) note("the change to the store stands");
    _exit(failure_status);
}

void store_has_changed(void) {
    failure_status = EXIT_SUCCESS;
    signal(SIGPIPE, SIG_IGN);
}

void flush_output(void) {
    if (fflush(stdout) != 0 || ferror(stdout)) fail("cannot write the output: %s", strerror(errno));
}

void check(spkv_status status) {
    if (status != SPKV_OK) fail("%s", last_error.message);
}

void check_for(const char *subject, spkv_status status) {
    if (status != SPKV_OK) fail("%s: %s", subject, last_error.message);
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(MAX(count, 1U), size);
    if (!memory) fail("out of memory");
    return memory;
}

void *grow(void *array, size_t count, size_t size) {
    if (count & (count - 1)) return array;
    array = count < SIZE_MAX / 4 / size ? realloc(array, MAX(2 * count, 1U) * size) : NULL;
    if (!array) fail("out of memory");
    return array;
}

char *format_text(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) fail("out of memory");
    return text;
}

char *read_file(const char *path, size_t limit, size_t *size) {
    enum { BLOCK = 1 << 16 };
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    struct stat status;
    if (!file || fstat(fileno(file), &status) != 0)
        fail("cannot open %s: %s", path, strerror(errno));
    check_input(&status);
    bool too_large = (uint64_t)status.st_size > limit;
    char *data = NULL;
    size_t got = BLOCK;
    for (*size = 0; got == BLOCK; *size += got) {
        if (too_large || *size > limit) fail("%s is past the limit of %zu bytes", path, limit);
        data = grow(data, *size / BLOCK, BLOCK);
        got = fread(data + *size, 1, BLOCK, file);
    }
    if (ferror(file)) fail("cannot read %s: %s", path, strerror(errno));
    fclose(file);
    data[*size] = 0;
    return data;
}

uint64_t next_random(uint64_t *state) {
    unsigned short words[3] = {(unsigned short)*state, (unsigned short)(*state >> 16),
                               (unsigned short)(*state >> 32)};
    nrand48(words);
    uint64_t value = (uint64_t)nrand48(words);
    *state = words[0] | (uint64_t)words[1] << 16 | (uint64_t)words[2] << 32;
    return value;
}
