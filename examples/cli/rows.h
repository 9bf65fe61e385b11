/* Splitting text into lines and fields, as people and spreadsheets save it. */
#ifndef ROWS_H
#define ROWS_H

#include "tool.h"

enum { MAX_LINE = 8192, MAX_FIELDS = 256 };

/* Set `next` and `end`, with a NUL at the end; the rest starts as zeros. */
typedef struct {
    char *next, *end;
    size_t number;     /* of the last line */
    const char *fault; /* why there are no more lines, unless the text has ended */
    char separator[2]; /* what Excel's sep= line has named, or "" */
} line_reader;

/* The next line that is neither blank nor a # comment, or NULL. It changes the text. */
char *next_line(line_reader *reader);
/* Joins the following line to `line`, the last one, unless the text has ended or has a fault. */
bool extend_line(line_reader *reader, const char *line);

typedef struct {
    size_t count; /* MAX_FIELDS + 1 if there are more */
    bool has_open_quote;
    const char *fields[MAX_FIELDS];
    char text[MAX_LINE + MAX_FIELDS + 1];
} row;

/* Trims and unquotes each field, and drops empty ones at the end. With a space for `separator`,
 * runs of blanks separate, and field number `last` takes the rest of the line. */
void split_line(const char *line, char separator, size_t last, row *out);

#endif
