#include "speaker/gallery.h"

#include <string.h>

#include "base/text.h"

spkv_status spkv_gallery_create(const spkv_setup *setup, spkv_gallery **gallery,
                                spkv_error *error) {
    REQUIRE_OUTPUT(gallery);
    spkv_gallery *made = spkv_alloc(1, sizeof *made);
    if (!made) return FAIL_MEMORY(error);
    spkv_status status = spkv_engine_init(&made->core, setup, error);
    if (status == SPKV_OK) status = spkv_engine_equip(&made->core, error);
    made->vectors.table.dimension = (int)made->core.plan.embedding;
    if (status == SPKV_OK) *gallery = made;
    else spkv_gallery_free(made);
    return status;
}

void spkv_gallery_truncate(spkv_gallery *gallery, size_t count) {
    if (count >= gallery->count) return;
    bool vectors = gallery->core.plan.embedding > 0;
    for (size_t i = count; !vectors && i < gallery->count; i++)
        spkv_voiceprint_free(voiceprint_at(gallery, i));
    gallery->ids.size = member_at(gallery, count)->id;
    gallery->members.size = count * sizeof(member);
    gallery->voiceprints.size = vectors ? 0 : count * sizeof(spkv_voiceprint *);
    gallery->norms.size = vectors ? count * sizeof(cohort_statistics) : 0;
    gallery->vectors.table.count = vectors ? count : 0;
    gallery->count = count;
}

void spkv_gallery_free(spkv_gallery *gallery) {
    if (!gallery) return;
    spkv_gallery_truncate(gallery, 0);
    spkv_vectors_free(&gallery->vectors);
    spkv_free(gallery->members.data);
    spkv_free(gallery->ids.data);
    spkv_free(gallery->norms.data);
    spkv_free(gallery->voiceprints.data);
    spkv_engine_release(&gallery->core);
    spkv_free(gallery);
}

static spkv_status add_voice(spkv_gallery *gallery, const spkv_voiceprint *voiceprint,
                             spkv_error *error) {
    if (!gallery->core.plan.embedding) {
        if (!spkv_array_append(&gallery->voiceprints, &voiceprint, sizeof(spkv_voiceprint *)))
            return FAIL_MEMORY(error);
        add_holder(&voiceprint->holders);
        return SPKV_OK;
    }
    cohort_statistics norm;
    if (!spkv_vectors_reserve(&gallery->vectors) ||
        !spkv_array_reserve(&gallery->norms, sizeof norm))
        return FAIL_MEMORY(error);
    TRY(spkv_engine_add_vector(&gallery->core, voiceprint->fields.payload, &gallery->vectors,
                               spkv_engine_cohort(&gallery->core), &norm, error));
    spkv_array_append(&gallery->norms, &norm, sizeof norm);
    return SPKV_OK;
}

spkv_status spkv_gallery_add(spkv_gallery *gallery, const char *id,
                             const spkv_voiceprint *voiceprint, spkv_error *error) {
    REQUIRE(gallery != NULL && voiceprint != NULL);
    TRY(spkv_check_id(id, error));
    TRY(spkv_engine_check_voiceprint(&gallery->core, voiceprint, error));
    member added = {gallery->ids.size, voiceprint->quality};
    if (!spkv_array_reserve(&gallery->members, sizeof added) ||
        !spkv_array_reserve(&gallery->ids, strlen(id) + 1))
        return FAIL_MEMORY(error);
    TRY(add_voice(gallery, voiceprint, error));
    spkv_array_append(&gallery->members, &added, sizeof added);
    spkv_array_append(&gallery->ids, id, strlen(id) + 1);
    gallery->count++;
    return SPKV_OK;
}

uint64_t spkv_gallery_count(const spkv_gallery *gallery) { return gallery ? gallery->count : 0; }

const char *spkv_gallery_id(const spkv_gallery *gallery, uint64_t index) {
    if (index >= spkv_gallery_count(gallery)) return NULL;
    return (const char *)gallery->ids.data + member_at(gallery, (size_t)index)->id;
}
