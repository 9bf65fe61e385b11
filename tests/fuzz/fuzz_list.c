/* The tool's lists and trials files. */
#include "trials.h"

/* After the tool's header, since cmocka makes a macro of fail. */
#include "exercise.h"

static void parse(const uint8_t *data, size_t size, const table_kind *kind, void *shared) {
    char *text = (char *)copy_of(data, size);
    free(table_parse(&(line_reader){.next = text, .end = text + size}, kind, shared));
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    clip_list list = {0}, sides[2] = {0};
    parse(data, size, &list_table,
          &(list_filling){&list, "/usr/share/pocketsphinx/test/data/cards", size % 2});
    speaker_set speakers = speakers_of(&list);
    for (size_t i = 0; i < list.count; i++)
        if (speakers_find(&speakers, list.entries[i].speaker) == speakers.count) abort();
    speakers_free(&speakers);
    list_free(&list);
    parse(data, size, &trial_table, sides);
    if (sides[0].count != sides[1].count) abort();
    list_free(&sides[0]);
    list_free(&sides[1]);
    return 0;
}
