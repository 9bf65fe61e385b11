#include "table.h"

#include <ctype.h>
#include <iconv.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TABLE_BYTES = 1 << 29, MOST_TITLE_LINES = 20, LONGEST_HEADING = 63 };
enum { MISSING = -1, AMBIGUOUS = -2 };

typedef struct {
    char separator; /* 0 if lines are read as they are without headings */
    int places[MAX_COLUMNS];
} layout;

static const char *separators_of(const line_reader *reader, const char *line) {
    return *reader->separator ? reader->separator : strchr(line, '\t') ? "\t" : ",; ";
}

static bool heading_matches(const regex_t *pattern, const char *field) {
    const char *dot = strchr(field, '.');
    if (strchr(field, '/') || (dot && isalnum((unsigned char)dot[1]))) return false;
    char plain[LONGEST_HEADING + 1] = {0};
    for (size_t length = 0; *field && length < LONGEST_HEADING; field++)
        if (isalnum((unsigned char)*field)) plain[length++] = (char)tolower((unsigned char)*field);
    return regexec(pattern, plain, 0, NULL, 0) == 0;
}

static int find_column(const row *headings, const column *wanted) {
    int place = MISSING;
    for (size_t rank = 0; place == MISSING && rank < MAX_RANKS && wanted->headings[rank]; rank++) {
        regex_t pattern;
        if (regcomp(&pattern, wanted->headings[rank], REG_EXTENDED | REG_NOSUB) != 0)
            fail("out of memory");
        for (size_t i = 0; i < MIN(headings->count, (size_t)MAX_FIELDS); i++)
            if (heading_matches(&pattern, headings->fields[i]))
                place = place == MISSING ? (int)i : AMBIGUOUS;
        regfree(&pattern);
    }
    return place;
}

/* How many of the columns the line has a heading for. */
static size_t place_columns(const table_kind *kind, const row *headings, layout *found) {
    size_t count = 0;
    for (size_t c = 0; c < kind->count; c++) {
        found->places[c] = find_column(headings, &kind->columns[c]);
        for (size_t before = 0; before < c; before++)
            if (found->places[c] >= 0 && found->places[before] == found->places[c])
                found->places[before] = MISSING;
    }
    for (size_t c = 0; c < kind->count; c++) count += found->places[c] != MISSING;
    return count;
}

static char *describe_gap(const table_kind *kind, const layout *found) {
    for (size_t c = 0; c < kind->count; c++)
        if (found->places[c] < 0)
            return format_text("%s column is headed as the %s; head just one '%s'",
                               found->places[c] == MISSING ? "no" : "more than one",
                               kind->columns[c].name, kind->columns[c].name);
    return NULL;
}

/* Of a pair, the second column's heading is enough if `lenient`. A line that has only some of the
 * headings gets a better `fault`. */
static bool read_headings(const table_kind *kind, const char *line, const char *separators,
                          bool lenient, layout *chosen, char **fault) {
    row headings;
    for (; *separators; separators++) {
        split_line(line, *separators, 0, &headings);
        layout found = {*separators};
        size_t count = place_columns(kind, &headings, &found);
        if (!count) continue;
        bool pair = kind->count == 2 && headings.count == 2;
        if (pair && lenient && found.places[0] == MISSING && found.places[1] >= 0)
            found.places[0] = 1 - found.places[1];
        char *gap = describe_gap(kind, &found);
        if (!gap) {
            if (pair && found.places[0] == 0) found.separator = 0;
            *chosen = found;
            return true;
        }
        bool is_better = lenient && headings.count >= kind->count && *separators != ' ';
        free(is_better ? *fault : gap);
        if (is_better) *fault = gap;
    }
    return false;
}

static char *add_by_headings(line_reader *reader, const char *line, const table_kind *kind,
                             const layout *places, void *shared) {
    row fields;
    /* A note can run over several lines. Files with tabs often have stray quotes instead. */
    do split_line(line, places->separator, 0, &fields);
    while (fields.has_open_quote && places->separator != '\t' && extend_line(reader, line));
    const char *chosen[MAX_COLUMNS];
    for (size_t c = 0; c < kind->count; c++) {
        size_t place = (size_t)places->places[c];
        if (place >= fields.count || !*fields.fields[place])
            return format_text("it has no %s", kind->columns[c].name);
        chosen[c] = fields.fields[place];
    }
    return kind->add_row(shared, chosen);
}

char *table_parse(line_reader *reader, const table_kind *kind, void *shared) {
    layout places = {0};
    bool has_rows = false, has_headings = false;
    /* Bad lines at the top are a title if headings follow them, and otherwise a fault. */
    char *first_fault = NULL;
    size_t first_number = 0, titles = 0;
    for (const char *line; (line = next_line(reader));) {
        size_t number = reader->number;
        const char *separators = separators_of(reader, line);
        char *fault = places.separator ? add_by_headings(reader, line, kind, &places, shared)
                                       : kind->add_line(shared, line, separators);
        if (!fault && first_fault) break;
        has_rows |= !fault;
        if (!fault) continue;
        if (read_headings(kind, line, separators, !has_rows && !has_headings, &places, &fault)) {
            has_headings = true;
            free(first_fault);
            first_fault = NULL;
        } else if (!first_fault) {
            first_fault = format_text("%s", fault);
            first_number = number;
        }
        free(fault);
        if (first_fault && (has_rows || ++titles > MOST_TITLE_LINES)) break;
    }
    if (!first_fault) return reader->fault ? format_text("%s", reader->fault) : NULL;
    reader->number = first_number;
    return first_fault;
}

/* As Excel's "Unicode text" and PowerShell's > save it. Takes over `text`. */
static char *from_utf16(const char *path, char *text, size_t *size) {
    size_t room = *size / 2 * 3;
    char *converted = allocate(room + 1, 1), *in = text, *out = converted;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (iconv(converter, &in, size, &out, &room) == (size_t)-1)
        fail("%s begins as UTF-16 but is not; save it as UTF-8 text", path);
    iconv_close(converter);
    free(text);
    *size = (size_t)(out - converted);
    return converted;
}

void table_read(const char *path, const table_kind *kind, void *shared) {
    size_t size;
    char *text = read_file(path, MAX_TABLE_BYTES, &size);
    if (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0)
        text = from_utf16(path, text, &size);
    line_reader reader = {.next = text, .end = text + size};
    char *fault = table_parse(&reader, kind, shared);
    if (fault) fail("%s, line %zu: %s", path, reader.number, fault);
    free(text);
}
