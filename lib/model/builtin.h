/* The models and strategies that this build includes. */
#ifndef SPKV_MODEL_BUILTIN_H
#define SPKV_MODEL_BUILTIN_H

#include "model/model.h"

/* The name of the built-in model with that fingerprint, or NULL. */
const char *spkv_builtin_name(uint64_t fingerprint);

#endif
