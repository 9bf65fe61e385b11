#include "training/casting.h"

#include <stdlib.h>

#include "training/calibrator.h"

enum { MOST_TRIED = 300, MOST_TRIED_BESIDE_COHORT = 100, MOST_SPARED = 500 };

typedef struct {
    const char *speaker;
    uint32_t population;
    uint64_t number;
} labelled_clip;

static int by_speaker(const labelled_clip *x, const labelled_clip *y) {
    if (x->population != y->population) return x->population < y->population ? -1 : 1;
    return strcmp(x->speaker, y->speaker);
}

static int by_speaker_then_number(const void *a, const void *b) {
    const labelled_clip *x = a, *y = b;
    int order = by_speaker(x, y);
    return order ? order : (x->number > y->number) - (x->number < y->number);
}

/* The tests are spread over the rest, which may come from other days. */
static actor actor_of(const labelled_clip *clips, size_t count) {
    actor who = {clips->speaker, clips->population};
    who.takes = MIN(MAX(MIN(count / 2 + 1, count - 1), 1U), (size_t)MOST_TAKES);
    who.tests = MIN(count - who.takes, (size_t)MOST_TESTS);
    for (size_t i = 0; i < who.takes; i++) who.clips[i] = clips[i].number;
    for (size_t i = 0; i < who.tests; i++)
        who.clips[who.takes + i] = clips[who.takes + i * (count - who.takes) / who.tests].number;
    if (who.population != SPKV_COHORT) return who;
    who.takes = MIN(who.takes + who.tests, (size_t)MOST_TAKES);
    who.tests = 0;
    return who;
}

static size_t gather_speakers(const labelled_clip *sorted, size_t count, actor *actors) {
    size_t speakers = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_speaker(&sorted[first], &sorted[end]) == 0) end++;
        if (actors) actors[speakers] = actor_of(sorted + first, end - first);
        speakers++;
    }
    return speakers;
}

/* Moves those who are tried to the front, in order, and returns how many they are. */
static size_t choose_tried(actor *actors, size_t count, size_t most) {
    size_t tried = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t before = tried;
        for (uint32_t population = actors[first].population;
             end < count && actors[end].population == population; end++) {
            if (!actors[end].tests || tried - before == most) continue;
            actor chosen = actors[end];
            chosen.place = tried - before;
            actors[end] = actors[tried];
            actors[tried++] = chosen;
        }
        for (size_t i = before; i < tried; i++) actors[i].population_size = tried - before;
    }
    return tried;
}

static void assign_parts(actor *actors, size_t count, bool needs_cohort, cast *chosen) {
    size_t marked = 0;
    for (size_t i = 0; i < count; i++) marked += actors[i].population == SPKV_COHORT;
    bool sparing = needs_cohort && !marked;
    size_t tried =
        choose_tried(actors, count - marked, sparing ? MOST_TRIED_BESIDE_COHORT : MOST_TRIED);
    memmove(actors + tried, actors + count - marked, sizeof *actors * marked);
    *chosen = (cast){actors, tried, marked};
    if (sparing && count - tried >= LEAST_COHORT)
        chosen->cohort = MIN(count - tried, (size_t)MOST_SPARED);
}

spkv_status spkv_cast(const spkv_protocol *protocol, bool needs_cohort, cast *chosen,
                      spkv_error *error) {
    size_t count = (size_t)protocol->clips;
    for (size_t i = 0; i < count; i++) REQUIRE(protocol->speakers[i] != NULL);
    labelled_clip *clips = spkv_alloc(count, sizeof *clips);
    if (!clips) return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        clips[i] = (labelled_clip){protocol->speakers[i],
                                   protocol->populations ? protocol->populations[i] : 0, i};
    qsort(clips, count, sizeof *clips, by_speaker_then_number);
    actor *actors = spkv_alloc(gather_speakers(clips, count, NULL), sizeof *actors);
    if (actors) assign_parts(actors, gather_speakers(clips, count, actors), needs_cohort, chosen);
    spkv_free(clips);
    return actors ? SPKV_OK : FAIL_MEMORY(error);
}
