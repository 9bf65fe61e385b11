#include "trials.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Parts a name from the number of its pair of lists. */
#define PAIR_MARK '\t'

static void add_entry(clip_list *list, const char *name, const list_entry *entry) {
    list_add(list, name, entry->given, format_text("%s", entry->path));
}

/* Speakers of different pairs of lists are different people, and do not meet. */
static void read_pairs(const value_list *lists, clip_list *all) {
    for (size_t pair = 0; pair < lists->count; pair++) {
        clip_list list = list_read(lists->values[pair]);
        for (size_t i = 0; i < list.count; i++) {
            const char *speaker = list.entries[i].speaker;
            char *name = lists->count > 1 ? format_text("%s%c%zu", speaker, PAIR_MARK, pair)
                                          : format_text("%s", speaker);
            add_entry(all, name, &list.entries[i]);
            free(name);
        }
        list_free(&list);
    }
}

static void split_list(const char *path, size_t takes, trial_set *trials) {
    clip_list list = list_read(path);
    speaker_set all = speakers_of(&list);
    for (const speaker_clips *speaker = all.speakers; speaker < all.speakers + all.count; speaker++)
        for (size_t i = 0; i < speaker->count; i++)
            add_entry(i < MIN(takes, speaker->count - 1) ? &trials->enrolment : &trials->test_list,
                      speaker->name, speaker->clips[i]);
    speakers_free(&all);
    list_free(&list);
}

static const char *pair_of(const char *name) { return strchrnul(name, PAIR_MARK); }

static void try_all_pairs(trial_set *trials) {
    trials->enrolled = speakers_of(&trials->enrolment);
    for (size_t t = 0; t < trials->test_list.count; t++) {
        const list_entry *entry = &trials->test_list.entries[t];
        test_clip test = {entry->path, NULL, 0};
        for (size_t s = 0; s < trials->enrolled.count; s++) {
            const char *name = trials->enrolled.speakers[s].name;
            if (strcmp(pair_of(name), pair_of(entry->speaker)) == 0)
                *APPEND(test.claims, test.count) = (claim){s, strcmp(name, entry->speaker) == 0};
        }
        *APPEND(trials->tests, trials->test_count) = test;
    }
}

/* "1" for a target, "0" for a nontarget, or NULL. */
static const char *label_of(const char *field) {
    if (strcasecmp(field, "target") == 0 || strcasecmp(field, "true") == 0) return "1";
    if (strcasecmp(field, "nontarget") == 0 || strcasecmp(field, "false") == 0) return "0";
    char *end;
    double number = strtod(field, &end);
    if (end == field || *end) return NULL;
    return number == 1 ? "1" : number == 0 ? "0" : NULL;
}

/* Adds the trial's two sides, each under its id, with the label for its given path. */
static char *add_trial(void *shared, const char *const *fields) {
    clip_list *sides = shared;
    const char *label = label_of(fields[2]);
    if (!label) return format_text("'%s' is not target, nontarget, 1 or 0", fields[2]);
    for (int side = 0; side < 2; side++) list_add(&sides[side], fields[side], label, NULL);
    return NULL;
}

static char *add_trial_line(void *sides, const char *line, const char *separators) {
    row fields;
    const char *const *field = fields.fields;
    for (; *separators; separators++) {
        split_line(line, *separators, 0, &fields);
        if (fields.count != 3) continue;
        /* Ids can be 0 and 1, but are not called target. */
        if (label_of(field[0]) && !(label_of(field[2]) && isalpha((unsigned char)*field[2])))
            return add_trial(sides, (const char *[]){field[1], field[2], field[0]});
        if (label_of(field[2])) return add_trial(sides, field);
    }
    return format_text("a trial is 'ENROLLED TEST target|nontarget' or '1|0 ENROLLED TEST', unless "
                       "columns are headed 'enrolled', 'test' and 'label'");
}

const table_kind trial_table = {
    {{"enrolled",
      {"^(enroll?(ed|ment)?|model|reference)(id|path|file|wav)?$", "^speaker(id)?$",
       "^(path|file|audio|wav|clip|utt|utterance)1$"}},
     {"test",
      {"^(test|probe|segment)(id|path|file|wav)?$", "^utt(erance)?(id)?$",
       "^(path|file|audio|wav|clip|utt|utterance)2$"}},
     {"label", {"^label$", "^((is)?target(type)?|same(speaker)?|key|truth)$"}}},
    3,
    add_trial,
    add_trial_line};

/* The clips of each id: from the list that defines ids if there is one, or else the id is a path.
 */
static void resolve_ids(const speaker_set *ids, const char *list_path, const char *trials_path,
                        clip_list *clips) {
    clip_list list = list_path ? list_read(list_path) : (clip_list){0};
    speaker_set defined = speakers_of(&list);
    char *folder = folder_of(trials_path);
    for (const speaker_clips *id = ids->speakers; id < ids->speakers + ids->count; id++) {
        size_t found = speakers_find(&defined, id->name);
        if (list_path && found == defined.count)
            fail("%s names '%s', which %s lacks", trials_path, id->name, list_path);
        for (size_t i = 0; list_path && i < defined.speakers[found].count; i++)
            add_entry(clips, id->name, defined.speakers[found].clips[i]);
        if (list_path) continue;
        char *path = resolve_path(folder, id->name);
        if (access(path, F_OK) != 0)
            fail("%s names '%s', and there is no file %s; for ids, give --enroll and --test",
                 trials_path, id->name, path);
        list_add(clips, id->name, id->name, path);
    }
    free(folder);
    speakers_free(&defined);
    list_free(&list);
}

static void read_trial_list(const arguments *given, const char *path, trial_set *trials) {
    clip_list sides[2] = {0};
    table_read(path, &trial_table, sides);
    speaker_set enrolled_ids = speakers_of(&sides[0]), test_ids = speakers_of(&sides[1]);
    resolve_ids(&enrolled_ids, option(given, ENROLL), path, &trials->enrolment);
    resolve_ids(&test_ids, option(given, TEST), path, &trials->test_list);
    if (trials->test_list.count != test_ids.count)
        fail("%s gives a test id more than one clip", option(given, TEST));
    trials->enrolled = speakers_of(&trials->enrolment);
    for (size_t t = 0; t < test_ids.count; t++) {
        test_clip test = {trials->test_list.entries[t].path, NULL, 0};
        for (size_t i = 0; i < test_ids.speakers[t].count; i++) {
            const list_entry *other =
                &sides[0].entries[test_ids.speakers[t].clips[i] - sides[1].entries];
            *APPEND(test.claims, test.count) =
                (claim){speakers_find(&trials->enrolled, other->speaker), *other->given == '1'};
        }
        *APPEND(trials->tests, trials->test_count) = test;
    }
    speakers_free(&enrolled_ids);
    speakers_free(&test_ids);
    list_free(&sides[0]);
    list_free(&sides[1]);
}

void trials_read(const arguments *given, trial_set *trials) {
    *trials = (trial_set){0};
    size_t pairs = given->options[ENROLL].count;
    if (option(given, TRIALS) && !given->operand_count) {
        read_trial_list(given, option(given, TRIALS), trials);
        return;
    }
    if (option(given, TRIALS) || pairs != given->options[TEST].count ||
        !pairs == !given->operand_count)
        fail("eval needs one list or folder, or --enroll with --test, or --trials");
    if (!pairs)
        split_list(given->operands[0], (size_t)integer_option(given, TAKES, 3, 1, 1000), trials);
    read_pairs(&given->options[ENROLL], &trials->enrolment);
    read_pairs(&given->options[TEST], &trials->test_list);
    try_all_pairs(trials);
}

void trials_free(trial_set *trials) {
    for (size_t i = 0; i < trials->test_count; i++) free(trials->tests[i].claims);
    free(trials->tests);
    speakers_free(&trials->enrolled);
    list_free(&trials->enrolment);
    list_free(&trials->test_list);
}
