/* Rows of text whose columns go by their headings, if they have any. */
#ifndef TABLE_H
#define TABLE_H

#include "rows.h"

enum { MAX_COLUMNS = 3, MAX_RANKS = 5 };

typedef struct {
    const char *name;
    /* Regular expressions, the best first, for a heading's letters and digits in lower case. */
    const char *headings[MAX_RANKS];
} column;

/* The two functions return NULL, or a message to free that says what is wrong with the row. */
typedef struct {
    column columns[MAX_COLUMNS];
    size_t count;
    char *(*add_row)(void *shared, const char *const *fields);
    /* For a line under no headings. It may be parted by any one of `separators`. */
    char *(*add_line)(void *shared, const char *line, const char *separators);
} table_kind;

/* Returns NULL, or a message to free that says what is wrong with line `reader->number`. */
char *table_parse(line_reader *reader, const table_kind *kind, void *shared);
/* Of a file in UTF-8 or UTF-16. Fails on a bad line. */
void table_read(const char *path, const table_kind *kind, void *shared);

#endif
