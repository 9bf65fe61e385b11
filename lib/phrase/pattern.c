#include "phrase/pattern.h"

#include <math.h>
#include <string.h>

enum {
    MOST_ADVANCE = 2 * SOUND_STEPS,
    MOST_PAUSE = 50,
    PART_SOUNDS = 12 /* about a word */
};

#define PART_ALLOWANCE 0.08F
#define VOICE_LEVELS 16.0F /* to a deviation */
#define USUAL_NEARNESS 0.25F
#define NEARNESS_COST 0.4F
#define UNREACHED (-1e9F)

void spkv_pattern_start(phrase_pattern *pattern, const sound_track *track) {
    phrase_match whole = {0};
    memset(pattern, 0, sizeof *pattern);
    for (int s = 0, spoken = 0, last = 0; s < track->count && pattern->count < MOST_SOUNDS; s++) {
        if (!track->speech[s] || spoken++ % SOUND_STEPS) continue;
        if (s - last > SOUND_STEPS)
            pattern->after_pause[pattern->count / 8] |= (uint8_t)(1U << pattern->count % 8);
        whole.path[pattern->count++] = (uint16_t)(last = s);
    }
    spkv_pattern_add(pattern, 0, track, &whole);
}

/* The voice along a path, less its mean, which holds the microphone. */
static void trace_voice(uint32_t count, const sound_track *track, const uint16_t *path,
                        float voice[MOST_VOICED * VOICE_VALUES]) {
    uint32_t size = voice_levels(count), stride = voiced_stride(count);
    float mean[VOICE_VALUES] = {0};
    for (uint32_t i = 0; i < size; i++) {
        voice[i] = track->voice[path[i / VOICE_VALUES * stride]][i % VOICE_VALUES];
        mean[i % VOICE_VALUES] += voice[i] * VOICE_VALUES / (float)size;
    }
    for (uint32_t i = 0; i < size; i++) voice[i] -= mean[i % VOICE_VALUES];
}

static void blend(int8_t *level, float added, uint32_t takes) {
    float old = *level, mean = old + (added - old) / ((float)takes + 1);
    *level = (int8_t)lrintf(CLAMP(mean, -INT8_MAX, INT8_MAX));
}

void spkv_pattern_add(phrase_pattern *pattern, uint32_t takes, const sound_track *track,
                      const phrase_match *match) {
    blend(&pattern->nearness, track->nearness * INT8_MAX, takes);
    int8_t *level = pattern->levels;
    for (uint32_t k = 0; k < pattern->count; k++)
        for (int i = 0; i < WORD_VALUES; i++)
            blend(level++, track->words[i][match->path[k]] * INT8_MAX, takes);
    float voice[MOST_VOICED * VOICE_VALUES];
    trace_voice(pattern->count, track, match->path, voice);
    for (uint32_t i = 0; i < voice_levels(pattern->count); i++)
        blend(level++, voice[i] * VOICE_LEVELS, takes);
}

float spkv_pattern_voice(const phrase_pattern *pattern, const sound_track *track,
                         const phrase_match *match) {
    const int8_t *levels = pattern->levels + pattern->count * WORD_VALUES;
    float voice[MOST_VOICED * VOICE_VALUES], product = 0, squares = 1e-6F, own_squares = 1;
    trace_voice(pattern->count, track, match->path, voice);
    for (uint32_t i = 0; i < voice_levels(pattern->count); i++) {
        float level = levels[i];
        product += level * voice[i];
        squares += voice[i] * voice[i];
        own_squares += level * level;
    }
    float excess = MAX((float)pattern->nearness / INT8_MAX - USUAL_NEARNESS, 0.0F);
    return product / sqrtf(squares * own_squares) - NEARNESS_COST * excess;
}

/* Products of the next few sounds' words with every step. */
static void compare(const phrase_pattern *pattern, int first, const sound_track *track,
                    const kernel_set *kernels, float products[MIXTURE_STEP][MOST_STEPS]) {
    float sounds[MIXTURE_STEP][WORD_VALUES] = {0};
    for (int k = 0; k < MIXTURE_STEP; k++) {
        memset(products[k], 0, sizeof(float) * ROUND_UP(track->count, BATCH));
        for (int i = 0; first + k < (int)pattern->count && i < WORD_VALUES; i++)
            sounds[k][i] = pattern->levels[(first + k) * WORD_VALUES + i];
    }
    kernels->multiply(&sounds[0][0], &track->words[0][0], &products[0][0], MIXTURE_STEP,
                      track->count, WORD_VALUES, MOST_STEPS);
}

/* One row of dynamic time warping. `totals` are those of the best paths that end at each step. */
static void extend_paths(const sound_track *track, const float *products, bool after_pause,
                         float *totals, uint8_t *advances) {
    float waiting[MOST_STEPS];
    uint8_t waited[MOST_STEPS];
    /* A path waits out a pause at no cost. Where the phrase has one, noise may pass for speech. */
    for (int s = 0; s < track->count; s++) {
        bool waits = s && (after_pause || !track->speech[s]) && waiting[s - 1] > totals[s] &&
                     waited[s - 1] < MOST_PAUSE;
        waiting[s] = waits ? waiting[s - 1] : totals[s];
        waited[s] = waits ? waited[s - 1] + 1 : 0;
    }
    totals[0] = UNREACHED;
    advances[0] = 0;
    for (int s = 1; s < track->count; s++) {
        int from = s - 1;
        for (int other = MAX(s - MOST_ADVANCE, 0); other < s - 1; other++)
            from = waiting[other] > waiting[from] ? other : from;
        totals[s] = waiting[from] + products[s];
        advances[s] = (uint8_t)(s - from + waited[from]);
    }
}

static void find_path(const phrase_pattern *pattern, const sound_track *track,
                      phrase_aligner *aligner, uint16_t *path) {
    _Alignas(ALIGNMENT) float products[MIXTURE_STEP][MOST_STEPS];
    float totals[MOST_STEPS];
    int count = (int)pattern->count, step = 0;
    compare(pattern, 0, track, aligner->kernels, products);
    memcpy(totals, products[0], sizeof(float) * track->count);
    for (int k = 1; k < count; k++) {
        if (k % MIXTURE_STEP == 0) compare(pattern, k, track, aligner->kernels, products);
        bool after_pause = pattern->after_pause[k / 8] >> k % 8 & 1;
        extend_paths(track, products[k % MIXTURE_STEP], after_pause, totals, aligner->advances[k]);
    }
    for (int s = 1; s < track->count; s++)
        if (totals[s] > totals[step]) step = s;
    for (int k = count - 1; k >= 0; k--) {
        path[k] = (uint16_t)step;
        if (k) step -= aligner->advances[k][step];
    }
}

/* Running sums along a path, of the products of the words and of the pattern's lengths. */
typedef struct {
    float products[MOST_SOUNDS + 1], lengths[MOST_SOUNDS + 1];
} path_sums;

static void sum_along(const phrase_pattern *pattern, const sound_track *track, const uint16_t *path,
                      path_sums *sums) {
    for (uint32_t k = 0; k < pattern->count; k++) {
        float product = 0, squares = 1;
        for (int i = 0; i < WORD_VALUES; i++) {
            float level = pattern->levels[k * WORD_VALUES + i];
            product += level * track->words[i][path[k]];
            squares += level * level;
        }
        sums->products[k + 1] = sums->products[k] + product;
        sums->lengths[k + 1] = sums->lengths[k] + sqrtf(squares);
    }
}

static float likeness(const path_sums *sums, int first, int end) {
    return (sums->products[end] - sums->products[first]) /
           (sums->lengths[end] - sums->lengths[first]);
}

phrase_match spkv_pattern_find(const phrase_pattern *pattern, const sound_track *track,
                               phrase_aligner *aligner) {
    int count = (int)pattern->count;
    phrase_match match = {.words = -1};
    if (!count || track->count < count) return match;
    find_path(pattern, track, aligner, match.path);
    match.first = match.path[0];
    match.end = MIN(match.path[count - 1] + SOUND_STEPS, track->count);
    path_sums sums = {0};
    sum_along(pattern, track, match.path, &sums);
    match.words = likeness(&sums, 0, count);
    /* Or one wrong word would be lost among many right ones. */
    for (int k = 0; k + PART_SOUNDS <= count; k++)
        match.words = fminf(match.words, likeness(&sums, k, k + PART_SOUNDS) + PART_ALLOWANCE);
    return match;
}
