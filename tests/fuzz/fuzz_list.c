/* The tool's lists, and the splitting that its trial lists use. */
#include "list.h"

/* After the tool's header, since cmocka makes a macro of fail. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = (char *)copy_of(data, size);
    clip_list list = {0};
    free(list_parse(&(line_reader){.next = text, .end = text + size},
                    "/usr/share/pocketsphinx/test/data/cards", &list));
    speaker_set speakers = speakers_of(&list);
    for (size_t i = 0; i < list.count; i++)
        if (speakers_find(&speakers, list.entries[i].speaker) == speakers.count) abort();
    speakers_free(&speakers);
    list_free(&list);
    line_reader reader = {.next = memcpy(text, data, size), .end = text + size};
    row fields;
    for (const char *line; (line = next_line(&reader));) split_line(line, ' ', 0, &fields);
    free(text);
    return 0;
}
