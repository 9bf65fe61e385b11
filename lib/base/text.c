#include "base/text.h"

#include <stdbool.h>
#include <string.h>

#include "base/error.h"

/* RFC 3629: no overlong forms, surrogates or values past U+10FFFF. */
static bool is_utf8(const unsigned char *text) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    while (*text) {
        uint32_t code = *text++;
        if (code < 0x80) continue;
        if (code < 0xc0 || code >= 0xf8) return false;
        int more = 1 + (code >= 0xe0) + (code >= 0xf0);
        code &= 0x3fU >> more;
        for (int i = 0; i < more; i++) {
            if ((*text & 0xc0) != 0x80) return false;
            code = code << 6 | (*text++ & 0x3fU);
        }
        if (code < least[more] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
            return false;
    }
    return true;
}

spkv_status spkv_check_id(const char *id, spkv_error *error) {
    if (!id || !*id) return FAIL(error, SPKV_ERROR_ARGUMENT, "the id is empty");
    if (strnlen(id, MAX_ID + 1) > MAX_ID)
        return FAIL(error, SPKV_ERROR_LIMIT, "the id is past the limit of %d bytes", MAX_ID);
    if (!is_utf8((const unsigned char *)id))
        return FAIL(error, SPKV_ERROR_ARGUMENT, "the id is not UTF-8 text");
    return SPKV_OK;
}
