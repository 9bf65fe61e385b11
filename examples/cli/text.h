/* Writing ids, names and messages so that they stay text. */
#ifndef TEXT_H
#define TEXT_H

#include <stdbool.h>
#include <stdio.h>

typedef enum {
    AS_PLAIN, /* on one line and in one column of a terminal */
    AS_CELL,  /* the same, and no formula to a spreadsheet */
    AS_JSON,  /* within quotes */
    AS_XML
} text_style;

/* What is not UTF-8, or would not stay text in that style, is written byte by byte as \xNN. */
void write_text(FILE *out, const char *text, text_style style);
bool is_utf8(const char *text);

#endif
