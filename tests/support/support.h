/* What the C tests share: assertions, real and made-up audio, and short ways to enrol and verify.
 */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <math.h>
#include <setjmp.h>
#include <spkv.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* It needs the headers above. */
#include <cmocka.h>

#ifndef COUNT_OF
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#endif

#ifdef _WIN32
#define aligned_alloc(alignment, size) _aligned_malloc(size, alignment)
#define aligned_free _aligned_free

static inline void *memmem(const void *data, size_t size, const void *part, size_t length) {
    for (size_t at = 0; at + length <= size; at++)
        if (memcmp((const char *)data + at, part, length) == 0) return (char *)data + at;
    return NULL;
}
#else
#define aligned_free free
#endif

extern _Thread_local spkv_error test_error;

void check_status(spkv_status status, spkv_status expected, const char *file, int line);
/* cmocka's own comparison lets NaN pass. */
void check_close(double value, double expected, double tolerance, const char *file, int line);

/* These pass the error argument themselves. */
#define EXPECT(expected, function, ...)                                                            \
    check_status(function(__VA_ARGS__, &test_error), expected, __FILE__, __LINE__)
#define OK(function, ...) EXPECT(SPKV_OK, function, __VA_ARGS__)
#define assert_close(value, expected, tolerance)                                                   \
    check_close(value, expected, tolerance, __FILE__, __LINE__)
#define assert_message(part) assert_non_null(strstr(test_error.message, part))

#define EACH_STRATEGY(strategy)                                                                    \
    for (uint32_t index_ = 0; ((strategy) = spkv_strategy_at(index_)); index_++)

/* Mono. */
typedef struct {
    float *samples;
    size_t count;
    uint32_t rate;
} sound;

/* The two speakers of pocketsphinx-testdata, five clips each, at 16 kHz. Do not free them. */
enum { READER, CARD_PLAYER, CLIPS_EACH = 5 };
sound speech(int speaker, int clip);

/* A third person of that package, who sounds like neither. */
sound distant_stranger(void);

/* These live until the test program ends. */
void *scratch(size_t count, size_t size);
sound silence(double seconds);
sound joined(sound first, sound second);
sound scaled(sound clip, float gain, float offset);
sound with_hiss(sound clip, float level, uint64_t seed);
sound resampled(sound clip, uint32_t rate);
/* A path in a folder that is removed at exit. */
const char *temporary_path(const char *name);
size_t read_whole(const char *path, unsigned char **data);

double uniform(uint64_t *seed, double low, double high);

/* `settings` is like "window=3 kernels=avx2". */
const spkv_setup *setup_of(const spkv_strategy *strategy, const char *settings);
const spkv_options *options_of(const char *settings);
spkv_audio_format format_of(sound clip);
/* A finished session. */
spkv_session *hear(const spkv_setup *setup, sound clip);
/* From the speaker's first three clips; the other two are for testing. */
spkv_voiceprint *enroll_speaker(const spkv_setup *setup, int speaker);
spkv_result verify_sound(const spkv_setup *setup, const spkv_voiceprint *voiceprint, sound clip);

enum { PACKET = 320 };
/* The result after each whole packet, and then the final one. */
spkv_result *verify_packets(const spkv_setup *setup, const spkv_voiceprint *voiceprint, sound clip,
                            size_t *count);

/* A copy of the saved form, which lives until the program ends. */
typedef struct {
    unsigned char *data;
    size_t size;
} saved;
saved keep_bytes(spkv_bytes *bytes);
saved saved_voiceprint(const spkv_voiceprint *voiceprint);
void assert_same_voiceprint(const spkv_voiceprint *a, const spkv_voiceprint *b);

#endif
