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

static size_t id_offset(const spkv_gallery *gallery, size_t index) {
    return ((const size_t *)gallery->id_offsets.data)[index];
}

static spkv_voiceprint *voiceprint_at(const spkv_gallery *gallery, size_t index) {
    return ((spkv_voiceprint **)gallery->voiceprints.data)[index];
}

static claim_summary *summary_at(const spkv_gallery *gallery, size_t index) {
    return (claim_summary *)((char *)gallery->summaries.data +
                             index * spkv_summary_size(&gallery->core));
}

claim spkv_gallery_claim(const spkv_gallery *gallery, size_t index) {
    bool vectors = gallery->core.plan.embedding > 0;
    return (claim){summary_at(gallery, index), &gallery->vectors.table, index,
                   vectors ? NULL : voiceprint_at(gallery, index)->fields.payload};
}

void spkv_gallery_truncate(spkv_gallery *gallery, size_t count) {
    if (count >= gallery->count) return;
    bool vectors = gallery->core.plan.embedding > 0;
    for (size_t i = count; !vectors && i < gallery->count; i++)
        spkv_voiceprint_free(voiceprint_at(gallery, i));
    gallery->ids.size = id_offset(gallery, count);
    gallery->id_offsets.size = count * sizeof(size_t);
    gallery->summaries.size = count * spkv_summary_size(&gallery->core);
    gallery->voiceprints.size = vectors ? 0 : count * sizeof(spkv_voiceprint *);
    gallery->norms.size = vectors ? count * sizeof(cohort_statistics) : 0;
    gallery->vectors.table.count = vectors ? count : 0;
    gallery->count = count;
}

void spkv_gallery_free(spkv_gallery *gallery) {
    if (!gallery) return;
    spkv_gallery_truncate(gallery, 0);
    spkv_vectors_free(&gallery->vectors);
    spkv_free(gallery->id_offsets.data);
    spkv_free(gallery->summaries.data);
    spkv_free(gallery->ids.data);
    spkv_free(gallery->norms.data);
    spkv_free(gallery->voiceprints.data);
    spkv_engine_release(&gallery->core);
    spkv_free(gallery);
}

static bool make_room(spkv_gallery *gallery, size_t id_size) {
    bool for_voice = gallery->core.plan.embedding
                         ? spkv_vectors_reserve(&gallery->vectors) &&
                               spkv_array_reserve(&gallery->norms, sizeof(cohort_statistics))
                         : spkv_array_reserve(&gallery->voiceprints, sizeof(spkv_voiceprint *));
    return for_voice && spkv_array_reserve(&gallery->ids, id_size) &&
           spkv_array_reserve(&gallery->id_offsets, sizeof(size_t)) &&
           spkv_array_reserve(&gallery->summaries, spkv_summary_size(&gallery->core));
}

spkv_status spkv_gallery_add(spkv_gallery *gallery, const char *id,
                             const spkv_voiceprint *voiceprint, spkv_error *error) {
    REQUIRE(gallery != NULL && voiceprint != NULL);
    const engine *core = &gallery->core;
    TRY(spkv_check_id(id, error));
    TRY(spkv_engine_check_voiceprint(core, voiceprint, error));
    if (!make_room(gallery, strlen(id) + 1)) return FAIL_MEMORY(error);
    claim_summary *summary = summary_at(gallery, gallery->count);
    TRY(spkv_claim_prepare(core, &voiceprint->fields, voiceprint->fields.payload,
                           spkv_engine_cohort(core), &gallery->vectors, summary, error));
    gallery->summaries.size += spkv_summary_size(core);
    if (core->plan.embedding) {
        cohort_statistics norm = statistics_of(&summary->side);
        spkv_array_append(&gallery->norms, &norm, sizeof norm);
    } else {
        add_holder(&voiceprint->holders);
        spkv_array_append(&gallery->voiceprints, &voiceprint, sizeof(spkv_voiceprint *));
    }
    spkv_array_append(&gallery->id_offsets, &gallery->ids.size, sizeof(size_t));
    spkv_array_append(&gallery->ids, id, strlen(id) + 1);
    gallery->count++;
    return SPKV_OK;
}

uint64_t spkv_gallery_count(const spkv_gallery *gallery) { return gallery ? gallery->count : 0; }

const char *spkv_gallery_id(const spkv_gallery *gallery, uint64_t index) {
    if (index >= spkv_gallery_count(gallery)) return NULL;
    return (const char *)gallery->ids.data + id_offset(gallery, (size_t)index);
}
