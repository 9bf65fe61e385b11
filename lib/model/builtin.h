/* The models and strategies that this build includes. */
#ifndef SPKV_MODEL_BUILTIN_H
#define SPKV_MODEL_BUILTIN_H

#include "model/model.h"

/* The name of the built-in model with that fingerprint, or NULL. */
const char *spkv_builtin_name(uint64_t fingerprint);
/* A store or a model can hold a copy of an earlier release's built-in calibration. This replaces
 * such a one by the present one, if the build has it. */
spkv_status spkv_builtin_supersede(spkv_calibration **calibration, spkv_error *error);

#endif
