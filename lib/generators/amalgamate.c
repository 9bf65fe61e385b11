/* amalgamate FOLDER ITEM...: prints one file of C. An item is a line that starts with #, or a
 * source file, whose own headers are found in FOLDER and put in place, each once.
 *
 * A private name that an unrelated file has already declared gains a number, wherever it is in
 * scope. A source file's macros end with it. */
#include <stdio.h>
#include <stdlib.h>

#include "declarations.h"

enum { MOST_FILES = 1024, MOST_NAMES = 1 << 16, MOST_PATH = 4096 };

typedef struct {
    char path[MOST_PATH], *text;
    bool sees[MOST_FILES]; /* itself, and all that it includes */
    bool is_header, printed;
} source;

typedef struct {
    token name;
    int file, number; /* the first of a name is number 1, and keeps its spelling */
} declaration;

typedef struct {
    const char *folder;
    source files[MOST_FILES];
    declaration names[MOST_NAMES], renamed[MOST_NAMES];
    int file_count, name_count, renamed_count;
} amalgamation;

static _Noreturn void stop(const char *problem, const char *path) {
    fprintf(stderr, "amalgamate: %s: %s\n", path, problem);
    exit(EXIT_FAILURE);
}

static char *read_text(const char *path) {
    FILE *file = fopen(path, "r");
    long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *text = size < 0 ? NULL : calloc(1, (size_t)size + 1);
    if (!text) stop("cannot be read", path);
    rewind(file);
    if (!fread(text, 1, (size_t)size, file) || ferror(file)) stop("cannot be read", path);
    fclose(file);
    return text;
}

static void declare(amalgamation *all, int file, token name, bool lasts) {
    declaration made = {name, file, 1};
    /* These are shared between files. */
    if (strncmp(name.start, "spkv_", strlen("spkv_")) == 0) return;
    for (int i = 0; i < all->name_count; i++) {
        if (!same(all->names[i].name, name)) continue;
        if (all->files[file].sees[all->names[i].file]) return;
        made.number++;
    }
    if (all->name_count == MOST_NAMES) stop("too many names", all->files[file].path);
    if (lasts || made.number > 1) all->names[all->name_count++] = made;
    if (made.number > 1) all->renamed[all->renamed_count++] = made;
}

/* NOLINTBEGIN(misc-no-recursion): headers include headers */
static int load_header(amalgamation *all, token quoted);

/* Finds the names that a file declares, unless that is done. */
static int load(amalgamation *all, const char *path) {
    for (int i = 0; i < all->file_count; i++)
        if (strcmp(all->files[i].path, path) == 0) return i;
    if (all->file_count == MOST_FILES || strlen(path) >= MOST_PATH) stop("past a limit", path);
    int index = all->file_count++;
    source *file = &all->files[index];
    memcpy(file->path, path, strlen(path) + 1);
    file->text = read_text(path);
    file->is_header = path[strlen(path) - 1] == 'h';
    file->sees[index] = true;

    parser state = {0};
    for (token word = token_at(file->text); word.length; word = token_at(end_of(word))) {
        role found = parse(&state, word);
        if (found == DECLARATION || found == MACRO)
            declare(all, index, word, found == DECLARATION || file->is_header);
        if (found != INCLUSION || *word.start != '"') continue;
        const source *header = &all->files[load_header(all, word)];
        for (int i = 0; i < all->file_count; i++) file->sees[i] |= header->sees[i];
    }
    if (state.depth) stop("its braces do not pair", path);
    return index;
}

static int load_header(amalgamation *all, token quoted) {
    char path[MOST_PATH + 1];
    snprintf(path, sizeof path, "%s/%.*s", all->folder, (int)quoted.length - 2, quoted.start + 1);
    return load(all, path);
}

static void print_between(const char *start, const char *end) {
    fwrite(start, 1, (size_t)(end - start), stdout);
}

/* 0 for a name that keeps its spelling. */
static int number_of(const amalgamation *all, const source *file, token name) {
    for (int i = 0; i < all->renamed_count; i++)
        if (file->sees[all->renamed[i].file] && same(all->renamed[i].name, name))
            return all->renamed[i].number;
    return 0;
}

static void end_macros(const amalgamation *all, const source *file) {
    parser state = {0};
    for (token word = token_at(file->text); word.length; word = token_at(end_of(word))) {
        if (parse(&state, word) != MACRO) continue;
        printf("#undef %.*s", (int)word.length, word.start);
        if (number_of(all, file, word)) printf("__%d", number_of(all, file, word));
        putchar('\n');
    }
}

static void print_file(amalgamation *all, source *file) {
    if (file->printed) return;
    file->printed = true;
    parser state = {0};
    const char *done = file->text;
    for (token word = token_at(done); word.length; word = token_at(end_of(word))) {
        const char *directive = state.before_last.start;
        role found = parse(&state, word);
        if (found == INCLUSION && *word.start == '"') {
            print_between(done, directive);
            print_file(all, &all->files[load_header(all, word)]);
            done = end_of(word);
        } else if (found == INCLUSION) {
            /* No flag will say where these two are. */
            token name = token_after(word);
            if (!is(name, "spkv") && !is(name, "kiss_fftr")) continue;
            print_between(done, word.start);
            fputs(is(name, "spkv") ? "\"spkv.h\"" : "KISSFFT_HEADER", stdout);
            done = word.start + strcspn(word.start, "\n");
        } else if (found != MEMBER && word.start >= done && number_of(all, file, word)) {
            print_between(done, end_of(word));
            printf("__%d", number_of(all, file, word));
            done = end_of(word);
        }
    }
    fputs(done, stdout);
    if (!file->is_header) end_macros(all, file);
}
/* NOLINTEND(misc-no-recursion) */

int main(int argc, char **argv) {
    static amalgamation all;
    if (argc < 3) stop("FOLDER ITEM...", "usage");
    all.folder = argv[1];
    for (int i = 2; i < argc; i++) {
        if (*argv[i] != '#') print_file(&all, &all.files[load(&all, argv[i])]);
        puts(*argv[i] == '#' ? argv[i] : "");
    }
    if (fflush(stdout) != 0 || ferror(stdout)) stop("cannot be written", "the output");
    return EXIT_SUCCESS;
}
