#include "phrase/agreement.h"

#include <math.h>

/* One take is a poorer pattern than three, so this is lower than a verification needs. */
#define SAME_PHRASE 0.56F
/* Below this a take is doubtful, and refused if the other two agree so much better. */
#define SURE_PHRASE 0.7F
#define ODD_GAP 0.1F
/* Neither a change of pace nor a breath that passes for speech makes so much of a difference. */
#define PART_SHARE 0.7
#define LEAST_MISSING_SECONDS 0.45

static double seconds_of(const sound_track *take) {
    return (double)spkv_sounds_speech(take, 0, take->count) * STEP_ROWS / FRAMES_PER_SECOND;
}

static bool is_too_long(const sound_track *take) {
    return seconds_of(take) > MOST_PHRASE_SECONDS || take->lacks_start;
}

static spkv_status refuse_words(uint32_t earlier, spkv_error *error) {
    return FAIL(error, SPKV_ERROR_TOO_LITTLE, "this is not the same phrase as %s",
                earlier == 1 ? "the first take; if that one was wrong, begin again"
                             : "the earlier takes");
}

/* found[a][b] is how well all of take a is found in take b. */
typedef float likeness_table[PHRASE_TAKES][PHRASE_TAKES];

static float either_way(likeness_table found, int a, int b) {
    return fmaxf(found[a][b], found[b][a]);
}

/* How a take differs from what the other two have in common, or NULL. One that broke off would
 * otherwise silently become the whole phrase. */
static const char *oddity_of(const sound_track *takes, likeness_table found, int take) {
    int a = (take + 1) % PHRASE_TAKES, b = (take + 2) % PHRASE_TAKES;
    float others = either_way(found, a, b);
    float own = fmaxf(either_way(found, take, a), either_way(found, take, b));
    if (own < fminf(SURE_PHRASE, others - ODD_GAP)) return "not the same phrase as";
    double shared = fmin(seconds_of(&takes[a]), seconds_of(&takes[b]));
    bool is_short =
        seconds_of(&takes[take]) < fmin(PART_SHARE * shared, shared - LEAST_MISSING_SECONDS);
    if (is_short && others >= SURE_PHRASE && fmaxf(found[a][take], found[b][take]) < SAME_PHRASE)
        return "only a part of the phrase in";
    return NULL;
}

static spkv_status check_each(const sound_track *takes, likeness_table found, spkv_error *error) {
    for (int take = PHRASE_TAKES - 1; take >= 0; take--) {
        const char *oddity = oddity_of(takes, found, take);
        if (oddity && take == PHRASE_TAKES - 1)
            return FAIL(error, SPKV_ERROR_TOO_LITTLE, "this is %s the earlier takes", oddity);
        if (oddity)
            return FAIL(error, SPKV_ERROR_TOO_LITTLE, "take %d is %s the other two; begin again",
                        take + 1, oddity);
    }
    return SPKV_OK;
}

spkv_status spkv_phrase_agree(const sound_track *takes, int count, phrase_aligner *aligner,
                              phrase_pattern *pattern, spkv_error *error) {
    if (count == 1 && is_too_long(takes))
        return FAIL(error, SPKV_ERROR_TOO_LITTLE,
                    "too long for a pass phrase, which is at most %d s of speech",
                    MOST_PHRASE_SECONDS);
    likeness_table found;
    float best = -1;
    int model = 0;
    for (int a = 0; a < count; a++) {
        float worst = 1;
        spkv_pattern_start(pattern, &takes[a]);
        for (int b = 0; b < count; b++) {
            if (is_too_long(&takes[a])) found[a][b] = -1;
            else found[a][b] = a == b ? 1 : spkv_pattern_find(pattern, &takes[b], aligner).words;
            worst = fminf(worst, found[a][b]);
        }
        if (worst > best) model = a;
        best = fmaxf(best, worst);
    }
    if (count == PHRASE_TAKES) TRY(check_each(takes, found, error));
    if (best < SAME_PHRASE) return refuse_words((uint32_t)count - 1, error);
    spkv_pattern_start(pattern, &takes[model]);
    for (int added = 1; added < count; added++) {
        const sound_track *take = &takes[(model + added) % count];
        phrase_match match = spkv_pattern_find(pattern, take, aligner);
        spkv_pattern_add(pattern, (uint32_t)added, take, &match);
    }
    return SPKV_OK;
}

spkv_status spkv_phrase_extend(phrase_pattern *pattern, uint32_t takes, const sound_track *take,
                               phrase_aligner *aligner, spkv_error *error) {
    phrase_match match = spkv_pattern_find(pattern, take, aligner);
    if (match.words < SURE_PHRASE) return refuse_words(takes, error);
    spkv_pattern_add(pattern, takes, take, &match);
    return SPKV_OK;
}
