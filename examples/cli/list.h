/* Lists of labelled clips. */
#ifndef LIST_H
#define LIST_H

#include "table.h"

typedef struct {
    char *speaker;
    char *given; /* the path as the list has it */
    char *path;  /* from here */
} list_entry;

typedef struct {
    list_entry *entries;
    size_t count;
} clip_list;

/* A file of `speaker<TAB>path` rows, or a folder with one folder of clips for each speaker. */
clip_list list_read(const char *path);
/* One audio file, or all under a folder, with no speakers. */
clip_list list_read_sounds(const char *path);
/* What table_parse() needs to fill a list. */
typedef struct {
    clip_list *list;
    const char *folder;
    bool is_kaldi; /* and so its paths start from the working folder */
} list_filling;
extern const table_kind list_table;

/* Takes over `path`, and copies the others. */
void list_add(clip_list *list, const char *speaker, const char *given, char *path);
void list_free(clip_list *list);
/* Fails on the first clip that cannot be opened, before any long work begins. */
void list_check_audio(const clip_list *list, int threads);

char *folder_of(const char *path);
char *resolve_path(const char *folder, const char *given);

/* A speaker's clips, in the list's order. They are borrowed from the list. */
typedef struct {
    const char *name;
    list_entry **clips;
    size_t count;
} speaker_clips;

typedef struct {
    speaker_clips *speakers; /* sorted by name */
    size_t count;
    list_entry **sorted;
} speaker_set;

speaker_set speakers_of(const clip_list *list);
/* The speaker's position, or the set's count if there is none. */
size_t speakers_find(const speaker_set *set, const char *name);
void speakers_free(speaker_set *set);

#endif
