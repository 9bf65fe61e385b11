/* Speaker ids. */
#ifndef SPKV_BASE_TEXT_H
#define SPKV_BASE_TEXT_H

#include <spkv.h>

enum { MAX_ID = 1024 };

/* An id is 1 to MAX_ID bytes of well-formed UTF-8. */
spkv_status spkv_check_id(const char *id, spkv_error *error);

#endif
