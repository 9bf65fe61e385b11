#include "list.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "audio.h"
#include "text.h"
#include "workers.h"

enum { MAX_DEPTH = 8 };

char *folder_of(const char *path) {
    char *copy = format_text("%s", path);
    char *folder = format_text("%s", strcmp(path, "-") == 0 ? "." : dirname(copy));
    free(copy);
    return folder;
}

char *resolve_path(const char *folder, const char *given) {
    return *given == '/' ? format_text("%s", given) : format_text("%s/%s", folder, given);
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

static bool is_file(const char *path) {
    mode_t type = type_of(path);
    return type && type != S_IFDIR;
}

static char *add_clip(void *shared, const char *const *fields) {
    const list_filling *filling = shared;
    const char *given = fields[1];
    bool from_here = filling->is_kaldi && is_file(given);
    char *path = resolve_path(from_here ? "." : filling->folder, given), *fault;
    if (is_file(path)) {
        list_add(filling->list, fields[0], given, path);
        return NULL;
    }
    if (given[strlen(given) - 1] == '|')
        fault =
            format_text("it is a command, and commands are not run; name the audio file itself");
    else if (type_of(path)) fault = format_text("%s is a folder, not a clip", path);
    else if (!is_utf8(given))
        fault = format_text("there is no file %s; save the list as UTF-8", path);
    else if (filling->is_kaldi && *given != '/')
        fault = format_text("there is no file %s, here or beside the list", given);
    else fault = format_text("there is no file %s", path);
    free(path);
    return fault;
}

/* NULL unless a clip stands in another column than the second of two. */
static char *find_misplaced_clip(const list_filling *filling, const row *fields) {
    bool found = false;
    for (size_t i = 0; !found && i < MIN(fields->count, (size_t)MAX_FIELDS); i++) {
        char *path = resolve_path(filling->folder, fields->fields[i]);
        found = is_file(path);
        free(path);
    }
    return found ? format_text("its columns are not just the speaker and then the path; put a row "
                               "of headings above them, with 'speaker' and 'path'")
                 : NULL;
}

/* Names and paths can hold commas and spaces, so the reading that names a real file wins. */
static char *add_line(void *shared, const char *line, const char *separators) {
    char *fault = NULL;
    row fields;
    for (; *separators; separators++) {
        split_line(line, *separators, 2, &fields);
        char *found = NULL;
        if (fields.count == 2 && *fields.fields[0]) {
            found = add_clip(shared, fields.fields);
            if (!found) {
                free(fault);
                return NULL;
            }
        }
        if (!fault && fields.count >= 2) fault = find_misplaced_clip(shared, &fields);
        if (fault) free(found);
        else fault = found;
    }
    return fault ? fault : format_text("it needs two columns, the speaker and the path");
}

const table_kind list_table = {
    {{"speaker",
      {"^speaker$", "^(speaker|spkr?|talker)(id|name|no|number|label)?$",
       "^(client|person|user|subject|voice)(id|name)?$", "^(id|name|label)$"}},
     {"path",
      {"^path$", "^(audio|wav|clip|recording)(file)?path$|^(audio|wav)(file|filename)?$",
       "^(file)?path$|^file(name)?$", "(path|file|filename)$",
       "path|file|audio|clip|wav|recording"}}},
    2,
    add_clip,
    add_line};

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
        const char *ending = strrchr(path, '.');
        char *folder = folder_of(path);
        table_read(path, &list_table,
                   &(list_filling){&list, folder, ending && strcmp(ending, ".scp") == 0});
        free(folder);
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
