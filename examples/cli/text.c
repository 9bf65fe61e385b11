#include "text.h"

#include <ctype.h>
#include <libavutil/avstring.h>
#include <stdint.h>
#include <string.h>

/* With Unicode's line breaks, and the marks that reorder what a reader sees. */
static bool is_control(int32_t code) {
    return code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static bool looks_escaped(const uint8_t *text) {
    return text[0] == '\\' && text[1] == 'x' && isxdigit(text[2]) && isxdigit(text[3]);
}

/* A spreadsheet looks past blanks and quotes. A signed number, as a telephone's is, is harmless. */
static bool begins_formula(const char *text) {
    text += strspn(text, " ");
    if (*text == '+' || *text == '-') return text[1 + strspn(text + 1, "0123456789")] != 0;
    return *text == '=' || *text == '@' || *text == '"';
}

static void write_escaped(FILE *out, const uint8_t *bytes, const uint8_t *end, text_style style) {
    for (; bytes < end; bytes++) fprintf(out, style == AS_JSON ? "\\\\x%02x" : "\\x%02x", *bytes);
}

void write_text(FILE *out, const char *text, text_style style) {
    const uint8_t *next = (const uint8_t *)text, *end = next + strlen(text), *unwritten = next;
    if (style == AS_CELL && begins_formula(text)) {
        write_escaped(out, next, next + 1, style);
        unwritten = ++next;
    }
    while (next < end) {
        const uint8_t *start = next;
        int32_t code;
        bool valid = av_utf8_decode(&code, &next, end, 0) >= 0;
        if (!valid) next = start + 1;
        bool special = style == AS_JSON  ? *start == '"' || *start == '\\'
                       : style == AS_XML ? *start == '<' || *start == '>' || *start == '&'
                                         : looks_escaped(start);
        if (valid && !special && !is_control(code)) continue;
        fwrite(unwritten, 1, (size_t)(start - unwritten), out);
        unwritten = next;
        if (valid && style == AS_JSON) fprintf(out, special ? "\\%c" : "\\u%04x", code);
        else if (special && style == AS_XML) fprintf(out, "&#%d;", code);
        else write_escaped(out, start, next, style);
    }
    fwrite(unwritten, 1, (size_t)(end - unwritten), out);
}

bool is_utf8(const char *text) {
    const uint8_t *next = (const uint8_t *)text, *end = next + strlen(text);
    for (int32_t code; next < end;)
        if (av_utf8_decode(&code, &next, end, 0) < 0) return false;
    return true;
}
