/* A gallery of a store's speakers. */
#ifndef STORE_H
#define STORE_H

#include "verifier.h"

/* Of those who fit `system`. It names whoever is damaged, and goes on without them. */
spkv_gallery *gallery_of_store(const arguments *given, spkv_store *store, const verifier *system);

#endif
