/* Tells what each name in a file of C does, from the tokens around it. */
#ifndef SPKV_GENERATORS_DECLARATIONS_H
#define SPKV_GENERATORS_DECLARATIONS_H

#include "tokens.h"

typedef enum { USE, MEMBER, DECLARATION, MACRO, INCLUSION } role;

typedef struct {
    enum { IN_FILE, IN_STRUCT, IN_ENUM, IN_CODE } kind;
    bool local, in_value;
    int parentheses, brackets;
} scope;

enum { MOST_SCOPES = 64 };

/* It starts as zeros. */
typedef struct {
    scope scopes[MOST_SCOPES];
    int depth;
    bool in_directive;
    token last, before_last;
} parser;

static inline bool starts_struct(token word) { return is(word, "struct") || is(word, "union"); }

static inline void follow_mark(parser *state, token mark) {
    scope *now = &state->scopes[state->depth];
    if (is(mark, "{") && state->depth < MOST_SCOPES - 1) {
        scope inner = {.kind = IN_CODE};
        token keyword = is_name(state->last) ? state->before_last : state->last;
        if (starts_struct(state->last) || starts_struct(keyword)) inner.kind = IN_STRUCT;
        if (is(state->last, "enum") || is(keyword, "enum")) inner.kind = IN_ENUM;
        inner.local = now->local || inner.kind == IN_CODE;
        state->scopes[++state->depth] = inner;
    }
    if (is(mark, "}") && state->depth > 0) state->depth--;
    now->parentheses += is(mark, "(") - is(mark, ")");
    now->brackets += is(mark, "[") - is(mark, "]");
    if (is_one_of(mark, "=,;") && !now->parentheses) now->in_value = is(mark, "=");
}

static inline bool is_macro_call(token name, token next) {
    size_t capitals = strspn(name.start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    return is(next, "(") && (capitals == name.length || *name.start == '_');
}

static inline bool is_declared_here(const parser *state, token name) {
    const scope *now = &state->scopes[state->depth];
    token next = token_after(name);
    if (now->kind == IN_CODE || now->in_value || now->brackets) return false;
    if (now->kind == IN_ENUM) return !now->parentheses;
    if (now->parentheses)
        return now->parentheses == 1 && is(state->before_last, "(") && is(state->last, "*");
    /* In "type (*name)(...)", the first is not what is declared. */
    if (is(next, "(") && is(token_after(next), "*")) return false;
    return is_one_of(next, ";,[(={:") && !is_macro_call(name, next) && !starts_struct(name) &&
           !is(name, "enum");
}

static inline role role_of(const parser *state, token word) {
    const scope *now = &state->scopes[state->depth];
    if (is(state->last, ".") || is(state->last, "->")) return MEMBER;
    if (is(state->before_last, "#") && is(state->last, "include")) return INCLUSION;
    if (is(state->before_last, "#") && is(state->last, "define")) return MACRO;
    if (state->in_directive || !is_name(word) || !is_declared_here(state, word)) return USE;
    if (now->kind == IN_STRUCT) return MEMBER;
    return now->local ? USE : DECLARATION;
}

/* Call it for each token in turn. */
static inline role parse(parser *state, token word) {
    if (is(word, "\n")) {
        state->in_directive = false;
        return USE;
    }
    role found = role_of(state, word);
    state->in_directive |= is(word, "#");
    if (!state->in_directive) follow_mark(state, word);
    state->before_last = state->last;
    state->last = word;
    return found;
}

#endif
