/* A cohort and a score map, for one model, strategy and set of the strategy's options. */
#ifndef SPKV_MODEL_CALIBRATION_H
#define SPKV_MODEL_CALIBRATION_H

#include "base/options.h"
#include "calibration/score_map.h"
#include "scoring/cosines.h"

typedef struct {
    uint64_t fingerprint;
    const char *strategy;
    uint32_t strategy_version, option_count;
    const char *option_names[MAX_OPTIONS];
    double option_values[MAX_OPTIONS];
} calibration_key;

struct spkv_calibration {
    holder_count holders;
    const void *data; /* the saved form, which the rest points into */
    size_t size;
    bool builtin;
    calibration_key key;
    score_map map;
    vector_table cohort;
};

/* Built-in data is used in place, and its checksum is skipped. Other data is copied. */
spkv_status spkv_calibration_load(const void *data, uint64_t size, bool builtin,
                                  spkv_calibration **calibration, spkv_error *error);
spkv_status spkv_calibration_make(const calibration_key *key, const score_map *map,
                                  const vector_table *cohort, spkv_calibration **calibration,
                                  spkv_error *error);
/* Whether it was made for these values. An option that it does not know must be at its default. */
bool spkv_calibration_fits(const spkv_calibration *calibration, uint64_t fingerprint,
                           const spkv_strategy *strategy, const double *options);
bool spkv_calibration_same_key(const spkv_calibration *a, const spkv_calibration *b);

#endif
