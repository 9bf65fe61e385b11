/* Calibrations in the format of release 1.0. */
#ifndef SPKV_MODEL_CALIBRATION_V1_H
#define SPKV_MODEL_CALIBRATION_V1_H

#include "base/container.h"
#include "calibration/score_map.h"

enum { V1_MAP_FLOATS = 115 };

/* A map that sets about the same thresholds on ordinary audio, and is guarded by the foil. */
void spkv_map_from_v1(const float values[V1_MAP_FLOATS], uint32_t threshold_count, bool has_cohort,
                      score_map *map);

#endif
