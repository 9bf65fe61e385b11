/* Filling a gallery from a store. */
#include "speaker/gallery.h"
#include "store/store.h"

typedef struct {
    spkv_store *store;
    spkv_gallery *gallery;
} loader;

static spkv_status add_member(void *shared, const record *stored, spkv_error *error) {
    const loader *load = shared;
    speaker_name name;
    spkv_voiceprint *voiceprint;
    TRY(spkv_record_name(load->store, stored, &name, error));
    TRY(spkv_record_open(stored, &name, &voiceprint, error));
    spkv_error cause = {.size = sizeof cause};
    spkv_status status = spkv_gallery_add(load->gallery, name.text, voiceprint, &cause);
    spkv_voiceprint_free(voiceprint);
    return status == SPKV_OK ? SPKV_OK
                             : FAIL(error, status, "'%.100s': %s", name.text, cause.message);
}

spkv_status spkv_gallery_add_store(spkv_gallery *gallery, spkv_store *store, spkv_error *error) {
    REQUIRE(gallery != NULL && store != NULL);
    size_t before = (size_t)spkv_gallery_count(gallery);
    TRY(spkv_store_begin(store, TO_READ, error));
    spkv_status status = store->db->calls->records->scan(
        store->db, (store_share){0, 1}, true, add_member, &(loader){store, gallery}, error);
    status = spkv_store_end(store, status, error);
    if (status != SPKV_OK) spkv_gallery_truncate(gallery, before);
    return status;
}

/* Bounds the work in a large store where few are on the gallery's model. */
enum { LOOKS_FOR_EACH = 32 };

typedef struct {
    loader load;
    uint32_t wanted;
    growing_array slots;
} sampler;

static spkv_status keep_slot(void *slots, const cell *row, spkv_error *error) {
    return spkv_array_append(slots, &row->number, sizeof row->number) ? SPKV_OK
                                                                      : FAIL_MEMORY(error);
}

static spkv_status add_if_fit(void *shared, const record *stored, spkv_error *error) {
    sampler *sample = shared;
    spkv_error cause = {.size = sizeof cause};
    spkv_status status = add_member(&sample->load, stored, &cause);
    if (status == SPKV_OK) sample->wanted--;
    if (status == SPKV_OK || status == SPKV_ERROR_MISMATCH || is_damage(status)) return SPKV_OK;
    return FAIL(error, status, "%s", cause.message);
}

static spkv_status take_sample(sampler *sample, spkv_error *error) {
    database *db = sample->load.store->db;
    TRY(spkv_db_query(db, "SELECT slot FROM [speakers] ORDER BY hash LIMIT ?1",
                      (parameters){{(int64_t)sample->wanted * LOOKS_FOR_EACH}}, keep_slot,
                      &sample->slots, error));
    const int64_t *slots = sample->slots.data;
    for (size_t left = sample->slots.size / sizeof *slots, count; left && sample->wanted;
         left -= count, slots += count) {
        count = MIN(left, sample->wanted);
        TRY(db->calls->records->fetch(db, slots, count, add_if_fit, sample, error));
    }
    return SPKV_OK;
}

spkv_status spkv_gallery_add_sample(spkv_gallery *gallery, spkv_store *store, uint32_t most,
                                    spkv_error *error) {
    REQUIRE(gallery != NULL && store != NULL);
    size_t before = (size_t)spkv_gallery_count(gallery);
    sampler sample = {{store, gallery}, most};
    TRY(spkv_store_begin(store, TO_READ, error));
    spkv_status status = spkv_store_end(store, take_sample(&sample, error), error);
    spkv_free(sample.slots.data);
    if (status != SPKV_OK) spkv_gallery_truncate(gallery, before);
    return status;
}
