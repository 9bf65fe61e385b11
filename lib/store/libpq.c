#include "store/libpq.h"

#include <string.h>

#include "platform/client.h"

spkv_status spkv_libpq_load(libpq *pq, spkv_error *error) {
    void *library = spkv_library_load("libpq", 5);
    bool complete = library != NULL;
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define LOAD(type, name, ...)                                                                      \
    pq->name = complete ? (type(*)(__VA_ARGS__))spkv_library_function(library, "PQ" #name) : NULL; \
    complete = pq->name != NULL;
    LIBPQ_FUNCTIONS(LOAD)
#undef LOAD
    if (complete) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_UNSUPPORTED,
                "a PostgreSQL store needs libpq 14 or later (Debian: libpq5), and %s",
                library ? "the one that is installed is older" : "none could be loaded");
}

/* libpq ends the password at the first '@' or '/', and takes the rest for a host or a database. */
static bool cuts_password(const char *address) {
    const char *start = strstr(address, "://") + 3, *last_at = strrchr(start, '@');
    if (!last_at) return false;
    size_t length = (size_t)(last_at - start);
    /* So does an '@' in a parameter, such as "?password=", if no '/' comes before it. */
    return (strcspn(start, ":") < length && strcspn(start, "@/") < length) ||
           (strcspn(start, "?") < length && strcspn(start, "/") > length);
}

spkv_status spkv_libpq_check_address(const libpq *pq, const char *address, spkv_error *error) {
    void *parsed = cuts_password(address) ? NULL : pq->conninfoParse(address, NULL);
    if (!parsed)
        return FAIL(error, SPKV_ERROR_ARGUMENT,
                    "the PostgreSQL address is malformed or has an unknown parameter; within a "
                    "name or a password, write @ / ? & %% as %%40 %%2F %%3F %%26 %%25");
    pq->conninfoFree(parsed);
    return SPKV_OK;
}
