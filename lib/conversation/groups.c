#include "conversation/groups.h"

#include <math.h>
#include <string.h>

/* The constants were chosen on tests/conversation/made_up.py, with two unlike networks. */

/* At this length a piece's vector is half voice and half noise. Only the shape matters. */
#define NOISE_SECONDS 1.2
/* How much the usual likeness counts towards a group's own, in pairs of pieces of a second. */
#define PRIOR_PAIRS 2.0
/* Makes a group a little less attractive while it is small. */
#define PRIOR_SECONDS 0.5
#define LEAST_LIKENESS 0.05

/* How far below 1 the cosine of one voice with itself may fall. Short groups stray further, not
 * least because their pieces were picked for being alike. */
#define LEAST_SPREAD 0.25
#define SPREAD 0.15
#define SPREAD_SECONDS 0.7

/* Its signal over its noise, scaled so that the signal that it then adds is its length. */
static double weight_of_piece(const piece *next) {
    return sqrt(next->seconds * (next->seconds + NOISE_SECONDS));
}

/* `weights` is the product of the weights in the two sums. */
static double product(const grouping *all, const float *a, const float *b, double weights) {
    return (spkv_dot(a, b, all->dimension) - all->common * weights) / (1 - all->common);
}

static bool is_left(const grouping *all, int index) { return all->merged_into[index] == index; }

static void find_self_likeness(grouping *all) {
    double products[MOST_GROUPS], pairs[MOST_GROUPS], all_products = 0, all_pairs = 0;
    for (int k = 0; k < all->count; k++) {
        const group *own = &all->groups[k];
        products[k] = all->products[k][k] - own->weight_squares;
        pairs[k] = own->seconds * own->seconds - own->second_squares;
        if (!is_left(all, k)) continue;
        all_products += products[k] / own->seconds;
        all_pairs += pairs[k] / own->seconds;
    }
    all->usual_likeness = MAX(all_products / MAX(all_pairs, 1e-3), LEAST_LIKENESS);
    for (int k = 0; k < all->count; k++) {
        double own = (products[k] + PRIOR_PAIRS * all->usual_likeness) / (pairs[k] + PRIOR_PAIRS);
        all->groups[k].self_likeness = MAX(own, LEAST_LIKENESS);
    }
}

static void add_piece(group *own, const piece *next, int dimension) {
    double weight = weight_of_piece(next), seconds = next->seconds;
    for (int i = 0; i < dimension; i++) own->sum[i] += (float)weight * next->vector[i];
    own->weight += weight;
    own->weight_squares += weight * weight;
    own->seconds += seconds;
    own->second_squares += seconds * seconds;
}

void spkv_group(grouping *all, piece *const *pieces, int count) {
    int numbers[MOST_GROUPS];
    for (int k = 0; k < MOST_GROUPS; k++) numbers[k] = NOBODY;
    all->count = all->merged = 0;
    for (int i = 0; i < count; i++) {
        int *number = &numbers[pieces[i]->speaker];
        if (*number == NOBODY) {
            *number = all->count++;
            all->merged_into[*number] = *number;
            memset(&all->groups[*number], 0, sizeof(group));
        }
        pieces[i]->speaker = *number;
        add_piece(&all->groups[*number], pieces[i], all->dimension);
    }
    const group *groups = all->groups;
    for (int a = 0; a < all->count; a++)
        for (int b = 0; b <= a; b++)
            all->products[a][b] = all->products[b][a] =
                product(all, groups[a].sum, groups[b].sum, groups[a].weight * groups[b].weight);
    find_self_likeness(all);
}

static double unlikeness(const group *a, const group *b, double product) {
    return -product / (a->seconds * b->seconds);
}

static double excess_distance(const group *a, const group *b, double product) {
    double cosine = -unlikeness(a, b, product) / sqrt(a->self_likeness * b->self_likeness);
    double spread = SPREAD + SPREAD_SECONDS * (1 / a->seconds + 1 / b->seconds);
    return 1 - cosine - MAX(spread, LEAST_SPREAD);
}

static group_pair nearest(const grouping *all,
                          double (*distance)(const group *, const group *, double)) {
    group_pair best = {.distance = INFINITY};
    for (int a = 0; a < all->count; a++)
        for (int b = a + 1; b < all->count && is_left(all, a); b++) {
            if (!is_left(all, b)) continue;
            double next = distance(&all->groups[a], &all->groups[b], all->products[a][b]);
            if (next < best.distance) best = (group_pair){a, b, next};
        }
    return best;
}

group_pair spkv_likest_pair(const grouping *all) { return nearest(all, unlikeness); }

group_pair spkv_closest_voices(grouping *all) {
    find_self_likeness(all);
    return nearest(all, excess_distance);
}

void spkv_merge(grouping *all, group_pair pair) {
    group *kept = &all->groups[pair.kept];
    const group *gone = &all->groups[pair.gone];
    kept->seconds += gone->seconds;
    kept->second_squares += gone->second_squares;
    kept->weight_squares += gone->weight_squares;
    for (int k = 0; k < all->count; k++) all->products[pair.kept][k] += all->products[pair.gone][k];
    for (int k = 0; k < all->count; k++) {
        all->products[k][pair.kept] += all->products[k][pair.gone];
        if (all->merged_into[k] == pair.gone) all->merged_into[k] = pair.kept;
    }
    all->merged++;
}

void spkv_follow_merges(const grouping *all, piece *const *pieces, int count) {
    for (int i = 0; i < count; i++) pieces[i]->speaker = all->merged_into[pieces[i]->speaker];
}

void spkv_fits(const grouping *all, const piece *next, double *fits) {
    double weight = weight_of_piece(next);
    for (int k = 0; k < all->count; k++) {
        const group *other = &all->groups[k];
        double shared = product(all, next->vector, other->sum, other->weight);
        double seconds = other->seconds + PRIOR_SECONDS;
        if (k == next->speaker) {
            shared -= weight;
            seconds -= next->seconds;
        }
        fits[k] = weight * shared / seconds / sqrt(other->self_likeness * all->usual_likeness);
    }
}
