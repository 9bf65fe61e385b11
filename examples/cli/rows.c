#include "rows.h"

#include <string.h>

static bool is_blank(char c) { return c == ' ' || c == '\t'; }

/* Ends the line that runs from `line` to the next line break. */
static void end_line(line_reader *reader, const char *line) {
    char *stop = reader->next + strcspn(reader->next, "\r\n");
    reader->number++;
    if (!*stop && stop < reader->end) reader->fault = "it is binary; save it as CSV or UTF-8 text";
    if (stop - line > MAX_LINE) reader->fault = "it is past the limit of 8192 bytes";
    reader->next = stop < reader->end ? stop + 1 + (stop[0] == '\r' && stop[1] == '\n') : stop;
    *stop = 0;
}

static bool read_separator(line_reader *reader, const char *line) {
    line += *line == '"';
    if (strncasecmp(line, "sep=", 4) != 0 || !line[4] || line[5 + strspn(line + 5, "\",;\t ")])
        return false;
    *reader->separator = line[4];
    return true;
}

char *next_line(line_reader *reader) {
    while (reader->next < reader->end && !reader->fault) {
        char *line = reader->next;
        end_line(reader, line);
        /* Lists that were joined together have a byte-order mark in mid-file. */
        if (strncmp(line, "\xef\xbb\xbf", 3) == 0) line += 3;
        if (!reader->fault && line[strspn(line, " \t,;\"")] && strncmp(line, "# ", 2) != 0 &&
            !read_separator(reader, line))
            return line;
    }
    return NULL;
}

bool extend_line(line_reader *reader, const char *line) {
    if (reader->next >= reader->end || reader->fault) return false;
    char *stop = reader->next - (reader->next[-1] ? 2 : 1);
    *stop = stop + 1 < reader->next ? '\r' : '\n';
    end_line(reader, line);
    if (reader->fault) *stop = 0;
    return !reader->fault;
}

/* Copies one field to `*out`, and returns what follows its separator, or NULL. */
static const char *copy_field(const char *in, char separator, bool to_end, char **out,
                              bool *open_quote) {
    while (is_blank(*in) && (*in != separator || separator == ' ')) in++;
    if (*in == '"') {
        for (in++; *in && (*in != '"' || in[1] == '"'); in++) {
            in += *in == '"';
            *(*out)++ = *in;
        }
        if (*in) in++;
        else *open_quote = true;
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
    out->has_open_quote = false;
    for (size_t i = 0; line; i++) {
        char *field = text;
        line = copy_field(line, separator, separator == ' ' && i + 1 == last, &text,
                          &out->has_open_quote);
        if (text > field) out->count = MIN(i + 1, (size_t)MAX_FIELDS + 1);
        if (i < MAX_FIELDS) {
            out->fields[i] = field;
            *text++ = 0;
        } else {
            text = field;
        }
    }
}
