/* The tool's walk through a WAV file's chunks, and its writing of users' text. */
#include <stdlib.h>
#include <string.h>

#include "text.h"
#include "wav.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void walk(const uint8_t *data, size_t size) {
    /* A pipe that has been read to its end. */
    source from = {
        .name = "input", .is_pipe = true, .kept = (unsigned char *)data, .kept_size = size};
    from.length = from.taken = (int64_t)size;
    wav_data found;
    for (int64_t origin = 0; wav_find_data(&from, origin, &found);) {
        if (found.start <= origin || found.start > from.length || found.end < found.start) abort();
        if (wav_look_past(&from, &found, &origin) != WAV_ANOTHER_FILE) break;
        if (origin < found.end) abort();
    }
}

static void write_in_each_style(const char *text) {
    for (text_style style = AS_PLAIN; style <= AS_XML; style++) {
        char *written;
        size_t size;
        FILE *out = open_memstream(&written, &size);
        write_text(out, text, style);
        fclose(out);
        if (!is_utf8(written) || strpbrk(written, "\t\r\n\033")) abort();
        if (style == AS_XML && strchr(written, '<')) abort();
        if (style == AS_CELL && *written == '=') abort();
        free(written);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    walk(data, size);
    char *text = strndup((const char *)data, size);
    write_in_each_style(text);
    free(text);
    return 0;
}
