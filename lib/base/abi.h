/* Public structs, which a caller may have compiled at an earlier and smaller size. The library
 * works on copies of its own, in which the fields that the caller lacks are zeros. */
#ifndef SPKV_BASE_ABI_H
#define SPKV_BASE_ABI_H

#include <spkv.h>
#include <stddef.h>
#include <string.h>

#define SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)NULL)->field))

/* The size that a struct had when it was first released. These lines never change. */
/* clang-format off */
#define FIRST_SIZE(pointer) _Generic(*(pointer),                                                   \
    spkv_error: SIZE_THROUGH(spkv_error, message),                                                 \
    spkv_setup: SIZE_THROUGH(spkv_setup, options),                                                 \
    spkv_audio_format: SIZE_THROUGH(spkv_audio_format, encoding),                                  \
    spkv_model_info: SIZE_THROUGH(spkv_model_info, calibrations),                                  \
    spkv_voiceprint_info: SIZE_THROUGH(spkv_voiceprint_info, speech_seconds),                      \
    spkv_result: SIZE_THROUGH(spkv_result, is_final),                                              \
    spkv_enrollment_progress: SIZE_THROUGH(spkv_enrollment_progress, needed_seconds),              \
    spkv_calibration_info: SIZE_THROUGH(spkv_calibration_info, strictest_rate),                    \
    spkv_option_info: SIZE_THROUGH(spkv_option_info, maximum),                                     \
    spkv_protocol: SIZE_THROUGH(spkv_protocol, impulse_count),                                     \
    spkv_gallery_report: SIZE_THROUGH(spkv_gallery_report, damaged),                               \
    spkv_turn: SIZE_THROUGH(spkv_turn, end_sample),                                                \
    spkv_job: SIZE_THROUGH(spkv_job, user_data),                                                   \
    spkv_strategy: SIZE_THROUGH(spkv_strategy, embed))
/* clang-format on */

/* Copies the fields that both structs have, but for the size. */
static inline void copy_fields(void *to, size_t to_size, const void *from, size_t from_size) {
    size_t start = sizeof(uint32_t), end = to_size < from_size ? to_size : from_size;
    memcpy((char *)to + start, (const char *)from + start, end - start);
}

#define READ_STRUCT(own, theirs)                                                                   \
    (memset(own, 0, sizeof *(own)), (own)->size = sizeof *(own),                                   \
     copy_fields(own, sizeof *(own), theirs, (theirs)->size))
#define WRITE_STRUCT(theirs, own) copy_fields(theirs, (theirs)->size, own, sizeof *(own))

/* An array is laid out by the size in its first element. */
#define ELEMENT_AT(array, index) ((void *)((char *)(array) + (size_t)(index) * (array)->size))

#endif
