/* Who is in a store. Callbacks run after the transaction, so that a slow one holds nobody up. */
#include <stdlib.h>

#include "store/store.h"

/* Its id, its strategy and any damage follow each other in the listing's text. */
typedef struct {
    const char *id; /* set once the text has stopped growing */
    size_t offset;
    uint64_t fingerprint;
    float speech_seconds;
    uint32_t takes;
} listed;

typedef struct {
    spkv_store *store;
    bool describes;
    uint64_t most;
    growing_array items, text;
    spkv_error last_model; /* what came of loading it */
    uint64_t last_fingerprint;
} listing;

static bool append_text(growing_array *text, const char *more) {
    return spkv_array_append(text, more, strlen(more) + 1) != NULL;
}

static const spkv_error *check_model(listing *list, uint64_t fingerprint) {
    if (!list->last_model.size || list->last_fingerprint != fingerprint) {
        list->last_model = (spkv_error){.size = sizeof list->last_model};
        list->last_fingerprint = fingerprint;
        spkv_stored_model(list->store, fingerprint, &(kept_model *){0}, &list->last_model);
    }
    return &list->last_model;
}

static spkv_status describe(listing *list, const record *stored, const speaker_name *name,
                            listed *item, spkv_error *error) {
    spkv_voiceprint *voiceprint;
    spkv_error own = {.size = sizeof own};
    const spkv_error *fault = &own;
    if (spkv_record_open(stored, name, &voiceprint, &own) == SPKV_OK) {
        item->fingerprint = voiceprint->fields.fingerprint;
        item->speech_seconds = voiceprint->fields.speech.seconds;
        item->takes = voiceprint->fields.takes;
        fault = check_model(list, item->fingerprint);
    }
    bool written = append_text(&list->text, voiceprint ? voiceprint->fields.strategy : "") &&
                   append_text(&list->text, fault->message);
    spkv_voiceprint_free(voiceprint);
    if (fault->status != SPKV_OK && !is_damage(fault->status))
        return FAIL(error, fault->status, "%s", fault->message);
    return written ? SPKV_OK : FAIL_MEMORY(error);
}

static spkv_status collect(void *shared, const record *stored, spkv_error *error) {
    listing *list = shared;
    speaker_name name;
    listed item = {.offset = list->text.size};
    TRY(spkv_record_name(list->store, stored, &name, error));
    if (!append_text(&list->text, name.text)) return FAIL_MEMORY(error);
    if (list->describes) TRY(describe(list, stored, &name, &item, error));
    if (!spkv_array_append(&list->items, &item, sizeof item)) return FAIL_MEMORY(error);
    return list->items.size / sizeof item == list->most ? SPKV_ERROR_CANCELLED : SPKV_OK;
}

static int by_id(const void *a, const void *b) {
    return strcmp(((const listed *)a)->id, ((const listed *)b)->id);
}

static const char *next_text(const char *text) { return text + strlen(text) + 1; }

static int32_t call_back(const listed *item, spkv_id_callback with_id,
                         spkv_speaker_callback with_info, void *user_data) {
    if (with_id) return with_id(user_data, item->id);
    const char *strategy = next_text(item->id), *damage = next_text(strategy);
    spkv_speaker_info info = {sizeof info,          item->takes, item->fingerprint,      strategy,
                              item->speech_seconds, item->id,    *damage ? damage : NULL};
    return with_info(user_data, &info);
}

static spkv_status go_through(spkv_store *store, uint64_t most, spkv_id_callback with_id,
                              spkv_speaker_callback with_info, void *user_data, spkv_error *error) {
    listing list = {store, with_info != NULL, most};
    TRY(spkv_store_begin(store, TO_READ, error));
    spkv_status status = store->db->calls->records->scan(store->db, (store_share){0, 1},
                                                         list.describes, collect, &list, error);
    status = spkv_store_end(store, status == SPKV_ERROR_CANCELLED ? SPKV_OK : status, error);
    listed *items = list.items.data;
    size_t count = status == SPKV_OK ? list.items.size / sizeof *items : 0;
    for (size_t i = 0; i < count; i++) items[i].id = (const char *)list.text.data + items[i].offset;
    if (count) qsort(items, count, sizeof *items, by_id);
    for (size_t i = 0; i < count && status == SPKV_OK; i++)
        if (call_back(&items[i], with_id, with_info, user_data))
            status = FAIL(error, SPKV_ERROR_CANCELLED, "listing was cancelled");
    spkv_free(list.items.data);
    spkv_free(list.text.data);
    return status;
}

spkv_status spkv_store_list(spkv_store *store, spkv_id_callback callback, void *user_data,
                            spkv_error *error) {
    REQUIRE(store != NULL && callback != NULL);
    return go_through(store, 0, callback, NULL, user_data, error);
}

spkv_status spkv_store_survey(spkv_store *store, uint64_t most, spkv_speaker_callback callback,
                              void *user_data, spkv_error *error) {
    REQUIRE(store != NULL && callback != NULL);
    return go_through(store, most, NULL, callback, user_data, error);
}

spkv_status spkv_store_count(spkv_store *store, uint64_t *count, spkv_error *error) {
    REQUIRE(store != NULL && count != NULL);
    TRY(spkv_store_begin(store, TO_READ, error));
    int64_t found;
    TRY(spkv_store_end(store, spkv_records_count(store, &found, error), error));
    *count = (uint64_t)found;
    return SPKV_OK;
}
