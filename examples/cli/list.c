#include "list.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "audio.h"
#include "workers.h"

enum { MAX_LIST_BYTES = 1 << 29, MAX_DEPTH = 8 };

char *folder_of(const char *path) {
    char *copy = format_text("%s", path);
    char *folder = format_text("%s", strcmp(path, "-") == 0 ? "." : dirname(copy));
    free(copy);
    return folder;
}

char *resolve_path(const char *folder, const char *given) {
    return *given == '/' ? format_text("%s", given) : format_text("%s/%s", folder, given);
}

line_reader lines_of(const char *path) {
    size_t size;
    char *text = read_file(path, MAX_LIST_BYTES, &size);
    return (line_reader){.next = text, .end = text + size};
}

void list_add(clip_list *list, const char *speaker, const char *given, char *path) {
    *APPEND(list->entries, list->count) =
        (list_entry){format_text("%s", speaker), format_text("%s", given), path};
}

void list_free(clip_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->entries[i].speaker);
        free(list->entries[i].given);
        free(list->entries[i].path);
    }
    free(list->entries);
}

static mode_t type_of(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return 0;
    check_input(&status);
    return status.st_mode & S_IFMT;
}

static bool is_heading(const char *field) {
    static const char *const words[] = {"path", "file", "audio", "clip", "wav", "recording"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(field, words[i]) && !strpbrk(field, "./")) return true;
    return false;
}

/* Names and paths can hold commas and spaces, so the reading that names a real file wins. */
static char *parse_line(const char *line, const char *folder, bool first, clip_list *list) {
    char *fault = NULL;
    bool heading = false;
    row fields;
    for (const char *separator = strchr(line, '\t') ? "\t" : ",; "; *separator; separator++) {
        split_line(line, *separator, 2, &fields);
        if (fields.count != 2 || !*fields.fields[0]) continue;
        char *path = resolve_path(folder, fields.fields[1]);
        if (type_of(path) && type_of(path) != S_IFDIR) {
            list_add(list, fields.fields[0], fields.fields[1], path);
            free(fault);
            return NULL;
        }
        heading |= first && is_heading(fields.fields[1]);
        if (!fault) fault = format_text("there is no file %s", path);
        free(path);
    }
    if (!heading)
        return fault ? fault : format_text("it needs two columns, the speaker and the path");
    free(fault);
    return NULL;
}

char *list_parse(line_reader *reader, const char *folder, clip_list *list) {
    char *fault = NULL;
    for (const char *line, *before = NULL; !fault && (line = next_line(reader)); before = line)
        fault = parse_line(line, folder, !before, list);
    return reader->fault ? format_text("%s", reader->fault) : fault;
}

/* Transcripts and the like often lie beside the audio. */
static int may_hold_audio(const struct dirent *entry) {
    const char *ending = strrchr(entry->d_name, '.');
    static const char *const others[] = {".txt", ".tsv", ".csv", ".json", ".md", ".db", ".ini"};
    for (size_t i = 0; ending && i < COUNT_OF(others); i++)
        if (strcasecmp(ending, others[i]) == 0) return false;
    return entry->d_name[0] != '.';
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH */
static void add_folder(clip_list *list, const char *folder, const char *speaker, int depth) {
    struct dirent **names;
    int count = scandir(folder, &names, may_hold_audio, alphasort);
    if (count < 0) fail("cannot read %s: %s", folder, strerror(errno));
    if (depth > MAX_DEPTH) fail("%s is more than %d folders deep", folder, MAX_DEPTH);
    for (int i = 0; i < count; i++) {
        char *path = resolve_path(folder, names[i]->d_name);
        if (type_of(path) == S_IFDIR)
            add_folder(list, path, speaker ? speaker : names[i]->d_name, depth + 1);
        else if (speaker) list_add(list, speaker, path, format_text("%s", path));
        free(path);
        free(names[i]);
    }
    free(names);
}

clip_list list_read_sounds(const char *path) {
    clip_list list = {0};
    if (type_of(path) == S_IFDIR) add_folder(&list, path, "", 0);
    else list_add(&list, "", path, format_text("%s", path));
    if (!list.count) fail("%s has no audio", path);
    return list;
}

clip_list list_read(const char *path) {
    clip_list list = {0};
    if (type_of(path) == S_IFDIR) {
        add_folder(&list, path, NULL, 0);
    } else {
        line_reader reader = lines_of(path);
        char *text = reader.next, *folder = folder_of(path),
             *fault = list_parse(&reader, folder, &list);
        if (fault) fail("%s, line %zu: %s", path, reader.number, fault);
        free(folder);
        free(text);
    }
    if (!list.count) fail("%s names no clips", path);
    return list;
}

static void *check_clip(void *list, size_t index) {
    audio_reader reader;
    audio_open(&reader, ((const clip_list *)list)->entries[index].path);
    audio_close(&reader);
    return NULL;
}

void list_check_audio(const clip_list *list, int threads) {
    run_job(&(job){"checking clips", list->count, check_clip, NULL, (void *)list}, threads);
}

static int by_speaker_then_position(const void *a, const void *b) {
    const list_entry *x = *(list_entry *const *)a, *y = *(list_entry *const *)b;
    int order = strcmp(x->speaker, y->speaker);
    return order ? order : (x > y) - (x < y);
}

speaker_set speakers_of(const clip_list *list) {
    speaker_set set = {allocate(list->count, sizeof *set.speakers), 0,
                       allocate(list->count, sizeof(list_entry *))};
    for (size_t i = 0; i < list->count; i++) set.sorted[i] = &list->entries[i];
    qsort(set.sorted, list->count, sizeof(list_entry *), by_speaker_then_position);
    for (size_t i = 0; i < list->count; i++) {
        const char *name = set.sorted[i]->speaker;
        if (!i || strcmp(name, set.sorted[i - 1]->speaker) != 0)
            set.speakers[set.count++] = (speaker_clips){name, &set.sorted[i], 0};
        set.speakers[set.count - 1].count++;
    }
    return set;
}

static int by_name(const void *name, const void *speaker) {
    return strcmp(name, ((const speaker_clips *)speaker)->name);
}

size_t speakers_find(const speaker_set *set, const char *name) {
    const speaker_clips *found = bsearch(name, set->speakers, set->count, sizeof *found, by_name);
    return found ? (size_t)(found - set->speakers) : set->count;
}

void speakers_free(speaker_set *set) {
    free(set->speakers);
    free(set->sorted);
}
