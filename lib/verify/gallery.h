/* What the store needs of a gallery. */
#ifndef SPKV_VERIFY_GALLERY_H
#define SPKV_VERIFY_GALLERY_H

#include <spkv.h>
#include <stddef.h>

/* Takes back the members after the first `count`. */
void spkv_gallery_truncate(spkv_gallery *gallery, size_t count);

#endif
