#include "rows.h"

#include <string.h>

static bool is_blank(char c) { return c == ' ' || c == '\t'; }

char *next_line(line_reader *reader) {
    while (reader->next < reader->end && !reader->fault) {
        char *line = reader->next;
        size_t length = strcspn(line, "\r\n");
        char *stop = line + length;
        reader->number++;
        if (!*stop && stop < reader->end)
            reader->fault = "it is UTF-16 or binary; save it as UTF-8 text";
        if (length > MAX_LINE) reader->fault = "it is past the limit of 8192 bytes";
        reader->next = stop < reader->end ? stop + 1 + (stop[0] == '\r' && stop[1] == '\n') : stop;
        *stop = 0;
        /* Lists that were joined together have a byte-order mark in mid-file. */
        if (strncmp(line, "\xef\xbb\xbf", 3) == 0) line += 3;
        if (!reader->fault && line[strspn(line, " \t,;")] && strncmp(line, "# ", 2) != 0)
            return line;
    }
    return NULL;
}

/* Copies one field to `*out`, and returns what follows its separator, or NULL. */
static const char *copy_field(const char *in, char separator, bool to_end, char **out) {
    while (is_blank(*in) && (*in != separator || separator == ' ')) in++;
    if (*in == '"') {
        for (in++; *in && (*in != '"' || *++in == '"'); in++) *(*out)++ = *in;
    }
    char *unquoted = *out;
    while (*in && (to_end || (separator == ' ' ? !is_blank(*in) : *in != separator)))
        *(*out)++ = *in++;
    while (*out > unquoted && is_blank((*out)[-1])) --*out;
    return *in ? in + 1 : NULL;
}

void split_line(const char *line, char separator, size_t last, row *out) {
    char *text = out->text;
    out->count = 0;
    for (size_t i = 0; line; i++) {
        char *field = text;
        line = copy_field(line, separator, separator == ' ' && i + 1 == last, &text);
        if (text > field) out->count = MIN(i + 1, (size_t)MAX_FIELDS + 1);
        if (i < MAX_FIELDS) {
            out->fields[i] = field;
            *text++ = 0;
        } else {
            text = field;
        }
    }
}
