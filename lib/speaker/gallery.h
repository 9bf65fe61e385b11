/* Many voiceprints, laid out for search. */
#ifndef SPKV_SPEAKER_GALLERY_H
#define SPKV_SPEAKER_GALLERY_H

#include "speaker/claim.h"

struct spkv_gallery {
    engine core;
    size_t count;
    growing_array ids, id_offsets, summaries;
    /* With embeddings, all that a search reads; otherwise the voiceprints themselves. */
    vector_store vectors;
    growing_array norms, voiceprints;
};

claim spkv_gallery_claim(const spkv_gallery *gallery, size_t index);
/* Takes back the members after the first `count`. */
void spkv_gallery_truncate(spkv_gallery *gallery, size_t count);

#endif
