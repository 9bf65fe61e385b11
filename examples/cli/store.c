/* list, remove, export and import, and choosing among a store's models. */
#include "store.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "output.h"

spkv_store *open_store(const arguments *given, int32_t mode) {
    spkv_store *store;
    check(spkv_store_open(required_option(given, STORE), mode, &store, &last_error));
    return store;
}

static uint64_t fingerprint_of(const spkv_model *model) {
    spkv_model_info info = {.size = sizeof info};
    check(spkv_model_describe(model, &info, &last_error));
    return info.fingerprint;
}

typedef enum { NOBODY, ANYONE, ON_STRATEGY, ON_MODEL } suitability;

/* Looks for the speaker who best suits --model and --strategy. */
typedef struct {
    const verifier *asked; /* NULL if neither is given */
    suitability best;
    char *id;
} choice;

static int32_t consider(void *shared, const spkv_speaker_info *speaker) {
    choice *chosen = shared;
    const verifier *asked = chosen->asked;
    suitability fit = ANYONE;
    if (speaker->damage) fit = NOBODY;
    else if (!asked || speaker->model_fingerprint == fingerprint_of(asked->model)) fit = ON_MODEL;
    else if (strcmp(speaker->strategy, asked->setup.strategy->name) == 0) fit = ON_STRATEGY;
    if (fit <= chosen->best) return 0;
    free(chosen->id);
    *chosen = (choice){asked, fit, format_text("%s", speaker->id)};
    return 0;
}

static bool names_a_model(const arguments *given) {
    return option(given, MODEL) || option(given, STRATEGY);
}

static int32_t note_damage(void *unused, const spkv_speaker_info *speaker) {
    (void)unused;
    if (speaker->damage) note("left out %s; remove that id, or enrol it again", speaker->damage);
    return 0;
}

static char *choose_speaker(const arguments *given, spkv_store *store) {
    verifier asked = {0};
    choice chosen = {0};
    if (names_a_model(given)) {
        /* Without --set and --false-accept, which may suit only the stored model. */
        arguments plain = {0};
        plain.options[MODEL] = given->options[MODEL];
        asked = verifier_open(&plain, option(given, STRATEGY), NULL);
        chosen.asked = &asked;
    }
    /* The first usually does, which spares reading a large store. */
    check(spkv_store_survey(store, 1, consider, &chosen, &last_error));
    if (chosen.best != ON_MODEL) check(spkv_store_survey(store, 0, consider, &chosen, &last_error));
    verifier_close(&asked);
    if (chosen.id) return chosen.id;
    check(spkv_store_survey(store, 0, note_damage, NULL, &last_error));
    fail("nobody is enrolled in the store");
}

verifier verifier_of_store(const arguments *given, spkv_store *store) {
    char *id = choose_speaker(given, store);
    spkv_voiceprint *voiceprint;
    spkv_model *model;
    check(spkv_store_get(store, id, &voiceprint, &model, &last_error));
    verifier system = verifier_for(given, voiceprint, model);
    spkv_voiceprint_free(voiceprint);
    free(id);
    return system;
}

spkv_gallery *gallery_of_store(const arguments *given, spkv_store *store, const verifier *system) {
    spkv_gallery *gallery;
    spkv_gallery_report report = {.size = sizeof report};
    check(spkv_gallery_create(&system->setup, &gallery, &last_error));
    check(spkv_gallery_follow(gallery, store, 0, 1, &report, &last_error));
    if (report.damaged) check(spkv_store_survey(store, 0, note_damage, NULL, &last_error));
    if (report.on_other_models && !names_a_model(given))
        fail("the store has speakers of several models, as 'spkv list --models' shows; choose one "
             "with --model or --strategy");
    if (report.on_other_models && !report.put)
        fail("nobody in the store is enrolled with that model and strategy; see "
             "'spkv list --models'");
    if (report.on_other_models)
        note("left out %" PRIu64 " of other models", report.on_other_models);
    return gallery;
}

typedef struct {
    bool json, with_models;
    size_t count;
} printer;

static int32_t print_speaker(void *shared, const spkv_speaker_info *speaker) {
    printer *out = shared;
    void (*print_text)(const char *) = out->json ? print_json_text : print_field;
    if (speaker->damage) note("%s", speaker->damage);
    if (out->json) putchar(out->count++ ? ',' : '[');
    if (out->json && out->with_models) fputs("{\"id\":", stdout);
    print_text(speaker->id);
    if (out->with_models) {
        printf(out->json ? ",\"model\":\"%016" PRIx64 "\",\"strategy\":" : "\t%016" PRIx64 "\t",
               speaker->model_fingerprint);
        print_text(speaker->strategy);
        if (out->json) printf(",\"damaged\":%s}", speaker->damage ? "true" : "false");
    }
    if (!out->json) putchar('\n');
    return 0;
}

int run_list(const arguments *given) {
    printer out = {given->json, option(given, MODELS) != NULL};
    spkv_store *store = open_store(given, SPKV_STORE_EXISTING);
    check(spkv_store_survey(store, 0, print_speaker, &out, &last_error));
    if (given->json) puts(out.count ? "]" : "[]");
    spkv_store_free(store);
    return 0;
}

int run_remove(const arguments *given) {
    spkv_store *store = open_store(given, SPKV_STORE_EXISTING);
    check(spkv_store_remove_batch(store, (const char *const *)given->operands, given->operand_count,
                                  &last_error));
    spkv_store_free(store);
    return 0;
}

typedef struct {
    char **ids;
    size_t count;
} id_list;

static int32_t collect_sound(void *shared, const spkv_speaker_info *speaker) {
    id_list *list = shared;
    if (!speaker->damage) *APPEND(list->ids, list->count) = format_text("%s", speaker->id);
    return note_damage(NULL, speaker);
}

static spkv_bytes *export_the_sound(spkv_store *store) {
    id_list list = {0};
    spkv_bytes *bytes;
    check(spkv_store_survey(store, 0, collect_sound, &list, &last_error));
    if (!list.count) fail("there is nobody else to export");
    check(spkv_store_export(store, (const char *const *)list.ids, list.count, &bytes, &last_error));
    for (size_t i = 0; i < list.count; i++) free(list.ids[i]);
    free(list.ids);
    return bytes;
}

int run_export(const arguments *given) {
    const char *out = required_option(given, OUT);
    const char *const *ids = given->operand_count ? (const char *const *)given->operands : NULL;
    spkv_store *store = open_store(given, SPKV_STORE_EXISTING);
    spkv_bytes *bytes;
    spkv_status status = spkv_store_export(store, ids, given->operand_count, &bytes, &last_error);
    if (status == SPKV_ERROR_DAMAGED && !ids) bytes = export_the_sound(store);
    else check(status);
    spkv_store_free(store);
    save_file(bytes, out);
    return 0;
}

int run_import(const arguments *given) {
    size_t size;
    const char *path = given->operands[0];
    char *data = read_file(path, UINT32_MAX, &size);
    int32_t mode = option(given, REPLACE) ? SPKV_PUT_REPLACE : SPKV_PUT_NEW;
    spkv_store *store;
    spkv_status status =
        spkv_store_open(required_option(given, STORE), SPKV_STORE_EXISTING, &store, &last_error);
    if (status == SPKV_ERROR_NOT_FOUND) {
        /* A bad export must not leave a new, empty store behind. */
        check(spkv_store_open(NULL, SPKV_STORE_CREATE, &store, &last_error));
        check_for(path, spkv_store_import(store, data, size, mode, &last_error));
        spkv_store_free(store);
        store = open_store(given, SPKV_STORE_CREATE);
    } else {
        check(status);
    }
    status = spkv_store_import(store, data, size, mode, &last_error);
    if (status == SPKV_ERROR_EXISTS || status == SPKV_ERROR_CONFLICT)
        fail("%s; nothing was imported. Give --replace to overwrite", last_error.message);
    check_for(path, status);
    spkv_store_free(store);
    free(data);
    return 0;
}
