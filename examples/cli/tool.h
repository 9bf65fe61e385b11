/* What every command of the tool shares. Any failure ends the process with a message. */
#ifndef TOOL_H
#define TOOL_H

#include <spkv.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/stat.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { EXIT_ACCEPT = 0, EXIT_REJECT = 1, EXIT_ERROR = 2, EXIT_UNDECIDED = 3 };

__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);
/* Exit status 2 promises that the store is as it was, so from here on a failure exits 0. */
void store_has_changed(void);
void flush_output(void);

/* Pass `&last_error` to a library call, and its status to check(). */
extern _Thread_local spkv_error last_error;
void check(spkv_status status);
/* The same, with what the call was about in front of the message. */
void check_for(const char *subject, spkv_status status);

/* Zeros; never NULL. */
void *allocate(size_t count, size_t size);
/* Makes room for element `count` of an array that only ever grows through this. */
void *grow(void *array, size_t count, size_t size);
#define APPEND(array, count) ((array) = grow(array, count, sizeof *(array)), &(array)[(count)++])
__attribute__((format(printf, 1, 2))) char *format_text(const char *format, ...);

/* All of a file, or of standard input for "-", with a NUL after it. */
char *read_file(const char *path, size_t limit, size_t *size);
bool is_same_file(const char *a, const char *b);
/* Names a file that the command will save, before it reads anything. Whatever opens an input calls
 * check_input(), which fails if it is that file. */
void reserve_output(const char *path);
void check_input(const struct stat *file);
void check_input_at(const char *path);
/* Fails now if save_file() would fail later: for want of a folder or permission, or on a store. */
void check_can_save(const char *path);
/* Whole or not at all; to standard output for "-". Frees the bytes. */
void save_file(spkv_bytes *bytes, const char *path);

uint64_t next_random(uint64_t *state);

#endif
