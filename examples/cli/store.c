/* list, remove, export and import. */
#include <stdlib.h>
#include <unistd.h>

#include "commands.h"
#include "output.h"

spkv_store *open_store(const arguments *given, int32_t mode) {
    spkv_store *store;
    check(spkv_store_open(required_option(given, STORE), mode, &store, &last_error));
    return store;
}

static int32_t keep_first(void *first, const char *id) {
    *(char **)first = format_text("%s", id);
    return 1;
}

verifier verifier_of_store(const arguments *given, spkv_store *store) {
    char *id = NULL;
    spkv_status status = spkv_store_list(store, keep_first, &id, &last_error);
    if (status == SPKV_OK) fail("nobody is enrolled in %s", option(given, STORE));
    if (status != SPKV_ERROR_CANCELLED) check(status);
    spkv_voiceprint *voiceprint;
    spkv_model *model;
    check(spkv_store_get(store, id, &voiceprint, &model, &last_error));
    verifier system = verifier_for(given, voiceprint, model);
    spkv_voiceprint_free(voiceprint);
    free(id);
    return system;
}

typedef struct {
    char **ids;
    size_t count;
} id_list;

static int32_t collect(void *shared, const char *id) {
    id_list *list = shared;
    *APPEND(list->ids, list->count) = format_text("%s", id);
    return 0;
}

int run_list(const arguments *given) {
    /* Printed afterwards, so that a slow reader of the output does not hold up writers. */
    id_list list = {0};
    spkv_store *store = open_store(given, SPKV_STORE_EXISTING);
    check(spkv_store_list(store, collect, &list, &last_error));
    spkv_store_free(store);
    if (given->json) putchar('[');
    for (size_t i = 0; i < list.count; i++) {
        if (given->json && i) putchar(',');
        (given->json ? print_json_text : print_field)(list.ids[i]);
        if (!given->json) putchar('\n');
        free(list.ids[i]);
    }
    if (given->json) puts("]");
    free(list.ids);
    return 0;
}

int run_remove(const arguments *given) {
    spkv_store *store = open_store(given, SPKV_STORE_EXISTING);
    check(spkv_store_remove_batch(store, (const char *const *)given->operands, given->operand_count,
                                  &last_error));
    spkv_store_free(store);
    return 0;
}

int run_export(const arguments *given) {
    const char *out = required_option(given, OUT);
    if (is_same_file(out, required_option(given, STORE))) fail("--out would overwrite the store");
    spkv_store *store = open_store(given, SPKV_STORE_EXISTING);
    spkv_bytes *bytes;
    check(spkv_store_export(store,
                            given->operand_count ? (const char *const *)given->operands : NULL,
                            given->operand_count, &bytes, &last_error));
    spkv_store_free(store);
    save_file(bytes, out);
    return 0;
}

int run_import(const arguments *given) {
    size_t size;
    const char *path = given->operands[0];
    char *data = read_file(path, UINT32_MAX, &size);
    spkv_store *store;
    if (access(required_option(given, STORE), F_OK) != 0) {
        /* A bad export must not leave a new, empty store behind. */
        check(spkv_store_open(NULL, SPKV_STORE_CREATE, &store, &last_error));
        check_for(path, spkv_store_import(store, data, size, SPKV_PUT_REPLACE, &last_error));
        spkv_store_free(store);
    }
    store = open_store(given, SPKV_STORE_CREATE);
    spkv_status status = spkv_store_import(
        store, data, size, option(given, REPLACE) ? SPKV_PUT_REPLACE : SPKV_PUT_NEW, &last_error);
    if (status == SPKV_ERROR_EXISTS)
        fail("%s; nothing was imported. Give --replace to overwrite", last_error.message);
    check_for(path, status);
    spkv_store_free(store);
    free(data);
    return 0;
}
