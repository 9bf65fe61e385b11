#include "speaker/voices.h"

#include <math.h>

/* Another voice is left out if it is this short, and all the others together are clearly shorter
 * than the main one. Longer audio has more odd stretches of its one speaker. */
#define SHORT_SECONDS 2.0F
#define SHORT_GROWTH 0.03F /* of all the speech */
#define LONGEST_SHORT_SECONDS 5.0F
#define OTHERS_SHARE 0.6F
/* How much more unlike a short stretch must be, if it would make several voices; and for each
 * e-fold of speech beyond PLAIN_SECONDS, since each part is a chance to seem unlike. */
#define RIVAL_MARGIN 1.0F
#define GROWING_MARGIN 0.6F
#define PLAIN_SECONDS 5.0F

/* Samenesses to an ignored voice: from which a part starts out as it, below which a group is
 * someone else after all, and from which no group is kept. */
#define SUSPECT_FROM (-1.0F)
#define SOMEONE_ELSE_BELOW 0.0F
#define IGNORED_FROM 3.0F
/* A part that suits both sides nearly as well may hold both. */
#define KEPT_MARGIN 1.5F
enum { IGNORING_PASSES = 3, KEPT = MOST_IGNORED };

typedef struct {
    const part_list *list;
    const yardstick *scale;
    /* Each group has the place of one of its parts. */
    part_set parts[MOST_PARTS]; /* 0 where there is none */
    float seconds[MOST_PARTS];
    float products[MOST_PARTS][MOST_PARTS]; /* of their centres */
    float onenesses[MOST_PARTS][MOST_PARTS];
    float least_oneness;
} grouping;

static void compare_with(grouping *all, int a, int end) {
    for (int b = 0; b < end; b++) {
        if (!all->parts[b] || b == a) continue;
        float cosine = all->products[a][b] / sqrtf(all->products[a][a] * all->products[b][b]);
        all->onenesses[a][b] = all->onenesses[b][a] =
            spkv_oneness(all->scale, cosine, all->seconds[a], all->seconds[b]);
    }
}

static void drop(grouping *all, int index) {
    all->parts[index] = 0;
    all->seconds[index] = 0;
}

/* Of the pairs above `best` in which one has at most `seconds`. False if there is none. */
static bool merge_likest(grouping *all, float best, float seconds) {
    int count = all->list->count, kept = 0, gone = 0;
    for (int b = 1; b < count; b++)
        for (int a = 0; all->parts[b] && a < b; a++) {
            if (!all->parts[a] || !(all->onenesses[a][b] > best) ||
                MIN(all->seconds[a], all->seconds[b]) > seconds)
                continue;
            best = all->onenesses[a][b];
            kept = a;
            gone = b;
        }
    if (!gone) return false;
    all->parts[kept] |= all->parts[gone];
    all->seconds[kept] += all->seconds[gone];
    drop(all, gone);
    for (int i = 0; i < count; i++) all->products[kept][i] += all->products[gone][i];
    for (int i = 0; i < count; i++) all->products[i][kept] += all->products[i][gone];
    compare_with(all, kept, count);
    return true;
}

/* The mean of the better half of the latest neighbours, which are mostly of one voice. */
static float usual_oneness(const grouping *all) {
    float found[UNMERGED_PARTS], mean = 0;
    int pairs = 0;
    for (int i = MAX(all->list->count - UNMERGED_PARTS, 1); i < all->list->count; i++) {
        if (!all->parts[i - 1] || !all->parts[i]) continue;
        int at = pairs++;
        for (; at && found[at - 1] < all->onenesses[i - 1][i]; at--) found[at] = found[at - 1];
        found[at] = all->onenesses[i - 1][i];
    }
    int half = (pairs + 1) / 2;
    for (int i = 0; i < half; i++) mean += found[i] / (float)half;
    return mean;
}

static void cluster(grouping *all, part_set chosen) {
    const part_list *list = all->list;
    memcpy(all->products, list->products, sizeof *list->products * (size_t)list->count);
    for (int i = 0; i < list->count; i++) {
        all->parts[i] = chosen & (part_set)1 << i;
        all->seconds[i] = all->parts[i] ? list->parts[i]->voice.seconds : 0;
        if (all->parts[i]) compare_with(all, i, i);
    }
    all->least_oneness = spkv_least_oneness(usual_oneness(all));
    while (merge_likest(all, all->least_oneness, INFINITY)) continue;
}

/* A voiceprint is of another day and line, so it only starts a k-means between the ignored voices
 * as they sound here and the rest. Returns the parts that are clearly of the rest. */
static part_set sift(const grouping *all, int first, int end) {
    const yardstick *scale = all->scale;
    const engine *core = scale->core;
    centre centres[KEPT + 1] = {0};
    int owners[MOST_PARTS] = {0};
    memcpy(centres, core->ignored->voices, sizeof core->ignored->voices);
    for (int i = first; i < end; i++) {
        const centre *next = &all->list->parts[i]->voice;
        if (spkv_ignored_sameness(scale, core->ignored->voices, next, &owners[i]) < SUSPECT_FROM)
            owners[i] = KEPT;
        spkv_centre_add(core, &centres[owners[i]], next, 1);
    }
    part_set kept = 0;
    for (int pass = 0; pass < IGNORING_PASSES; pass++) {
        kept = 0;
        for (int i = first; i < end; i++) {
            const centre *next = &all->list->parts[i]->voice, *rest = &centres[KEPT];
            spkv_centre_add(core, &centres[owners[i]], next, -1);
            float lead = SUSPECT_FROM - spkv_ignored_sameness(scale, centres, next, &owners[i]);
            if (rest->seconds > 0.01F)
                lead = spkv_sameness(scale, next, rest) -
                       spkv_sameness(scale, next, &centres[owners[i]]);
            if (lead > 0) owners[i] = KEPT;
            if (lead > KEPT_MARGIN) kept |= (part_set)1 << i;
            spkv_centre_add(core, &centres[owners[i]], next, 1);
        }
    }
    return kept;
}

static float ignored_sameness(const grouping *all, part_set parts) {
    const engine *core = all->scale->core;
    centre voice = {0};
    for (int i = 0; i < all->list->count; i++)
        if (has_part(parts, i)) spkv_centre_add(core, &voice, &all->list->parts[i]->voice, 1);
    return spkv_ignored_sameness(all->scale, core->ignored->voices, &voice, NULL);
}

static part_set parts_between(int first, int end) {
    return (part_set)((1ULL << end) - (1ULL << first));
}

static void cluster_past_ignored(grouping *all, int first, int end) {
    part_set kept = sift(all, first, end);
    /* A third voice is as far from the rest as the ignored ones are, and may have gone with them.
     */
    cluster(all, parts_between(first, end) & ~kept);
    for (int i = first; i < end; i++)
        if (all->seconds[i] > SHORT_SECONDS &&
            ignored_sameness(all, all->parts[i]) < SOMEONE_ELSE_BELOW)
            kept |= all->parts[i];
    cluster(all, kept);
    for (int i = first; i < end; i++)
        if (all->parts[i] && ignored_sameness(all, all->parts[i]) > IGNORED_FROM) drop(all, i);
}

static int longest(const grouping *all) {
    int best = 0;
    for (int i = 1; i < all->list->count; i++)
        if (all->seconds[i] > all->seconds[best]) best = i;
    return best;
}

static bool has_main_voice(const grouping *all) {
    float total = 0;
    for (int i = 0; i < all->list->count; i++) total += all->seconds[i];
    return total <= (1 + OTHERS_SHARE) * all->seconds[longest(all)];
}

voice_list spkv_find_voices(const part_list *list, int first, int end, const yardstick *scale) {
    bool ignores = scale->core->ignored != NULL;
    voice_list found = {.leaves_out = ignores};
    if (first == end) return found;
    grouping all = {list, scale};
    if (ignores) cluster_past_ignored(&all, first, end);
    else cluster(&all, parts_between(first, end));
    float seconds = 0;
    for (int i = first; i < end; i++) seconds += list->parts[i]->voice.seconds;
    float margin = GROWING_MARGIN * logf(MAX(seconds / PLAIN_SECONDS, 1.0F));
    while (merge_likest(&all, all.least_oneness - (has_main_voice(&all) ? margin : RIVAL_MARGIN),
                        SHORT_SECONDS))
        continue;
    float short_seconds = MIN(SHORT_SECONDS + SHORT_GROWTH * seconds, LONGEST_SHORT_SECONDS);
    if (!has_main_voice(&all)) short_seconds = 0;
    part_set kept = 0;
    while (found.count < MOST_VOICES) {
        int next = longest(&all);
        if (all.seconds[next] <= (found.count ? short_seconds : 0)) break;
        kept |= found.voices[found.count++] = all.parts[next];
        drop(&all, next);
    }
    found.leaves_out = kept != parts_between(first, end);
    return found;
}
