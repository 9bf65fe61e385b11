/* The front end on its own, as a public handle. */
#ifndef SPKV_FRONTEND_EXTRACTOR_H
#define SPKV_FRONTEND_EXTRACTOR_H

#include "frontend/settings.h"

/* With `fixed` settings, such as a model's, the options only choose the kernels. */
spkv_status spkv_extractor_make(const feature_settings *fixed, const spkv_options *options,
                                const spkv_audio_format *format, spkv_extractor **extractor,
                                spkv_error *error);

#endif
