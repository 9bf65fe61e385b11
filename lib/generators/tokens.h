/* Splits C into tokens, finely enough to find its names. */
#ifndef SPKV_GENERATORS_TOKENS_H
#define SPKV_GENERATORS_TOKENS_H

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *start;
    size_t length; /* 0 at the end of the text */
} token;

static inline const char *end_of(token word) { return word.start + word.length; }

static inline bool same(token a, token b) {
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

static inline bool is(token word, const char *text) {
    return same(word, (token){text, strlen(text)});
}
static inline bool is_one_of(token word, const char *marks) {
    return word.length == 1 && strchr(marks, *word.start);
}
static inline bool in_word(char letter) { return isalnum((unsigned char)letter) || letter == '_'; }
static inline bool is_name(token word) {
    return word.length && in_word(*word.start) && !isdigit((unsigned char)*word.start);
}

static inline const char *skip_blanks(const char *at) {
    for (;;) {
        if (*at == ' ' || *at == '\t') at++;
        else if (at[0] == '\\' && at[1] == '\n') at += 2;
        else if (at[0] == '/' && at[1] == '/') at += strcspn(at, "\n");
        else if (at[0] == '/' && at[1] == '*' && strstr(at, "*/")) at = strstr(at + 2, "*/") + 2;
        else return at;
    }
}

/* The end of a line is a token, since it ends a directive. */
static inline token token_at(const char *at) {
    const char *start = skip_blanks(at), *end = start;
    if (in_word(*start)) {
        while (in_word(*end)) end++;
    } else if (*start == '"' || *start == '\'') {
        for (end++; *end && *end != *start; end++) end += *end == '\\' && end[1];
        end += *end != 0;
    } else if (*start) {
        end += start[0] == '-' && start[1] == '>' ? 2 : 1;
    }
    return (token){start, (size_t)(end - start)};
}

static inline token token_after(token word) {
    do word = token_at(end_of(word));
    while (is(word, "\n"));
    return word;
}

#endif
