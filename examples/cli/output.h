/* Printing text that came from users, numbers that may be missing, and results. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "tool.h"

/* In the styles of text.h. */
void print_field(const char *text);
void print_cell(const char *text);
void print_json_text(const char *text);
/* `,"name":value`, with null for a value that is not finite. */
void print_json_number(const char *name, double value);
/* The members of a result, without the braces. */
void print_json_result(const spkv_result *result);
/* A line for a person, or a JSON object. Returns the exit status. */
int print_result(const spkv_result *result, bool json);
int exit_status(const spkv_result *result);

#endif
