/* Output files, which never replace a store or an input. */
#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tool.h"

typedef struct {
    const char *path;
    bool exists;
    struct stat file; /* or its folder, if it does not exist yet */
} output;

static output *outputs;
static size_t output_count;

static bool is_same(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool is_same_file(const char *a, const char *b) {
    struct stat x, y;
    return stat(a, &x) == 0 && stat(b, &y) == 0 && is_same(&x, &y);
}

/* By its first bytes, so that a damaged store, or one from a later release, is kept too. */
static bool is_database(const char *path) {
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic];
    FILE *file = fopen(path, "rb");
    if (!file) fail("cannot tell whether %s is a store: %s", path, strerror(errno));
    bool found = fread(start, sizeof start, 1, file) && memcmp(start, magic, sizeof magic) == 0;
    fclose(file);
    return found;
}

static output examine(const char *path) {
    output found = {path};
    char *copy = format_text("%s", path), *folder = dirname(copy);
    found.exists = stat(path, &found.file) == 0;
    if (access(folder, W_OK | X_OK) != 0 || (!found.exists && stat(folder, &found.file) != 0))
        fail("cannot write %s: %s", path, strerror(errno));
    free(copy);
    if (found.exists && !S_ISREG(found.file.st_mode))
        fail("cannot write %s: it is not a plain file; give - for standard output", path);
    if (found.exists && is_database(path)) fail("the output would overwrite the store %s", path);
    return found;
}

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void reserve_output(const char *path) {
    if (strcmp(path, "-") == 0) return;
    output added = examine(path);
    for (size_t i = 0; i < output_count; i++)
        if (is_same(&outputs[i].file, &added.file) &&
            (added.exists || strcmp(last_part(outputs[i].path), last_part(path)) == 0))
            fail("two outputs would both be written to %s", path);
    *APPEND(outputs, output_count) = added;
}

void check_input(const struct stat *file) {
    for (size_t i = 0; i < output_count; i++)
        if (outputs[i].exists && is_same(&outputs[i].file, file))
            fail("the output would overwrite the input %s", outputs[i].path);
}

void check_input_at(const char *path) {
    struct stat file;
    if (path && stat(path, &file) == 0) check_input(&file);
}

void check_can_save(const char *path) {
    if (strcmp(path, "-") != 0) examine(path);
}

void save_file(spkv_bytes *bytes, const char *path) {
    check_can_save(path);
    if (strcmp(path, "-") == 0) {
        fwrite(spkv_bytes_data(bytes), 1, (size_t)spkv_bytes_size(bytes), stdout);
    } else {
        /* Ctrl-C waits, so that no partial file stays behind. */
        sigset_t all, before;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &before);
        check(spkv_bytes_save(bytes, path, &last_error));
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    spkv_bytes_free(bytes);
}
