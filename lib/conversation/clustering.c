/* Each few minutes of speech are clustered alone and their groups are then joined, so that the time
 * grows with the length and not with its square. */
#include "conversation/clustering.h"

#include <stdint.h>

#include "conversation/groups.h"

enum { CHAPTER_PIECES = 2 * MOST_GIVEN_SPEAKERS, RECALLED_PIECES = 512, PASSES = 3, ROUNDS = 8 };

/* Speaker networks leave neighbouring pieces about this alike. Any more is taken to be common to
 * all voices, as it is in embeddings that are not centred. */
#define NEIGHBOUR_COSINE 0.4
/* Of the way from the neighbours' cosine to 1. */
#define REPEAT_SHARE 0.7
/* In the units of spkv_fits. After a pause it is half. */
#define CHANGE_COST 0.15

/* One piece's step of the Viterbi search. */
typedef struct {
    uint8_t best_before, best_fit, chosen;
    uint8_t changed[MOST_GROUPS / 8]; /* for each speaker: whether their path came from the best */
} search_step;

typedef struct {
    grouping all;
    search_step *steps;
    int wanted;
} clustering;

static int largest(const double *values, int count) {
    int best = 0;
    for (int k = 1; k < count; k++)
        if (values[k] > values[best]) best = k;
    return best;
}

/* Fills in each step's `chosen`, and returns how many speakers that leaves. */
static int search(clustering *job, piece *const *pieces, int count) {
    double totals[MOST_GROUPS] = {0}, fits[MOST_GROUPS] = {0};
    int groups = job->all.count, speakers = 0;
    for (int i = 0; i < count; i++) {
        spkv_fits(&job->all, pieces[i], fits);
        search_step *step = &job->steps[i];
        *step = (search_step){(uint8_t)largest(totals, groups), (uint8_t)largest(fits, groups)};
        double changing = totals[step->best_before] - CHANGE_COST / (1 + pieces[i]->after_pause);
        for (int k = 0; k < groups; k++) {
            step->changed[k / 8] |= (uint8_t)((changing > totals[k]) << k % 8);
            totals[k] = MAX(totals[k], changing) + fits[k];
        }
    }
    bool speaks[MOST_GROUPS] = {0};
    for (int i = count - 1, k = largest(totals, groups); i >= 0; i--) {
        search_step *step = &job->steps[i];
        step->chosen = (uint8_t)k;
        speakers += !speaks[k];
        speaks[k] = true;
        if (step->changed[k / 8] >> k % 8 & 1) k = step->best_before;
    }
    return speakers;
}

/* Moves pieces to the groups that suit them and their neighbours. */
static void reassign(clustering *job, piece *const *pieces, int count) {
    bool moved = true;
    for (int pass = 0; pass < PASSES && moved; pass++) {
        bool keeps_enough = search(job, pieces, count) >= job->wanted;
        moved = false;
        for (int i = 0; i < count; i++) {
            const search_step *step = &job->steps[i];
            if (keeps_enough) {
                moved |= pieces[i]->speaker != step->chosen;
                pieces[i]->speaker = step->chosen;
            }
            pieces[i]->doubtful = pieces[i]->speaker != step->best_fit;
        }
        if (moved) spkv_group(&job->all, pieces, count);
    }
}

static void regroup(grouping *all, piece *const *pieces, int count) {
    spkv_follow_merges(all, pieces, count);
    spkv_group(all, pieces, count);
}

/* Merges the groups that are one voice, and more until `most` are left. True if it merged any. */
static bool merge_voices(clustering *job, piece *const *pieces, int count, int most) {
    grouping *all = &job->all;
    while (groups_left(all) > MAX(job->wanted, 1)) {
        group_pair pair = spkv_closest_voices(all);
        if (pair.distance > 0 && groups_left(all) <= most) break;
        spkv_merge(all, pair);
    }
    if (!all->merged) return false;
    regroup(all, pieces, count);
    return true;
}

static void settle(clustering *job, piece *const *pieces, int count, int most) {
    for (int round = 0; round < ROUNDS; round++) {
        reassign(job, pieces, count);
        if (!merge_voices(job, pieces, count, most)) break;
    }
}

static void cluster_chapter(clustering *job, piece *const *pieces, int count) {
    grouping *all = &job->all;
    for (int i = 0; i < count; i++) pieces[i]->speaker = i;
    spkv_group(all, pieces, count);
    /* A piece alone says nothing of how alike one voice's pieces are. */
    while (groups_left(all) > MAX((count + 1) / 2, job->wanted))
        spkv_merge(all, spkv_likest_pair(all));
    regroup(all, pieces, count);
    settle(job, pieces, count, MOST_GROUPS);
}

static void cluster_chapters(clustering *job, piece *const *pieces, int count) {
    int chapters = (count + CHAPTER_PIECES - 1) / CHAPTER_PIECES, speakers = 0;
    for (int first = 0; chapters; chapters--) {
        int end = first + (count - first) / chapters;
        cluster_chapter(job, pieces + first, end - first);
        for (; first < end; first++) pieces[first]->speaker += speakers;
        speakers += job->all.count;
        if (chapters > 1 && speakers <= MOST_GROUPS - CHAPTER_PIECES / 2) continue;
        spkv_group(&job->all, pieces, end);
        merge_voices(job, pieces, end, MOST_GROUPS / 2);
        speakers = job->all.count;
    }
    int most = job->wanted ? job->wanted : MOST_GROUPS;
    settle(job, pieces, count, most);
}

static double neighbour_cosine(piece *const *pieces, int count, int dimension) {
    double sum = 0;
    for (int i = 1; i < count; i++)
        sum += spkv_dot(pieces[i - 1]->vector, pieces[i]->vector, dimension);
    return MIN(sum / MAX(count - 1, 1), 0.9999);
}

/* A sound that is played again is no new evidence, and its copies would pass for a speaker. Returns
 * how many pieces are left. */
static int set_repeats_aside(piece **pieces, int count, int dimension, double least_cosine) {
    int kept = 0;
    for (int i = 0; i < count; i++) {
        piece *next = pieces[i];
        double best = least_cosine;
        for (int k = MAX(kept - RECALLED_PIECES, 0); k < kept; k++) {
            double cosine = spkv_dot(next->vector, pieces[k]->vector, dimension);
            if (cosine <= best) continue;
            best = cosine;
            next->original = pieces[k];
        }
        if (!next->original) pieces[kept++] = next;
    }
    return kept;
}

static int cluster(clustering *job, piece *pieces, int count, piece **chosen) {
    int chosen_count = 0, dimension = job->all.dimension;
    for (int i = 0; i < count; i++) {
        pieces[i].original = NULL;
        if (pieces[i].speaker != NOBODY) chosen[chosen_count++] = &pieces[i];
    }
    if (!chosen_count) return 0;
    double usual = neighbour_cosine(chosen, chosen_count, dimension);
    job->all.common = MAX((usual - NEIGHBOUR_COSINE) / (1 - NEIGHBOUR_COSINE), 0);
    chosen_count =
        set_repeats_aside(chosen, chosen_count, dimension, usual + REPEAT_SHARE * (1 - usual));
    cluster_chapters(job, chosen, chosen_count);
    for (int i = 0; i < count; i++) {
        if (!pieces[i].original) continue;
        pieces[i].speaker = pieces[i].original->speaker;
        pieces[i].doubtful = pieces[i].original->doubtful;
    }
    return job->all.count;
}

int spkv_cluster(piece *pieces, int count, int dimension, int wanted) {
    clustering *job = spkv_alloc(1, sizeof *job);
    piece **chosen = spkv_alloc((size_t)count, sizeof(piece *));
    search_step *steps = spkv_alloc((size_t)count, sizeof *steps);
    int speakers = -1;
    if (job && chosen && steps) {
        job->all.dimension = dimension;
        job->steps = steps;
        job->wanted = wanted;
        speakers = cluster(job, pieces, count, chosen);
    }
    spkv_free(steps);
    spkv_free(chosen);
    spkv_free(job);
    return speakers;
}
