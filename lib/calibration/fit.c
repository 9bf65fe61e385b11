#include "calibration/fit.h"

#include <math.h>

#include "calibration/peers.h"

enum { LEAST_OWNERS = 30, LEAST_IMPOSTORS = 1000 };

/* The share of enrolments beyond each limit of what is familiar, before the limit is moved out by
 * a part of its distance from the median. */
#define UNFAMILIAR_SHARE 0.003
#define LIMIT_ROOM 0.1F
/* The shares of owners below each ratio, in the conditions of the calibration. */
#define REJECTED_SHARE 0.035
#define OTHER_VOICE_SHARE 0.001
/* Peers raise a threshold from where they suggest this rate for one of 1 %. At 1 % itself, their
 * chance alone would turn owners away. */
#define PEER_RATE 0.02

/* A large group counts for more than a small one, but not in proportion. */
static spkv_status weigh_groups(const trial_set *set, spkv_error *error) {
    size_t owners = 0;
    for (const labelled_trial *next = set->trials; next < set->trials + set->count; next++) {
        owners += is_owner(next);
        set->groups[next->group].owners += is_owner(next);
        set->groups[next->group].impostors += !is_owner(next);
    }
    if (owners < LEAST_OWNERS || set->count - owners < LEAST_IMPOSTORS)
        return FAIL(
            error, SPKV_ERROR_TOO_LITTLE,
            "a calibration needs %d owner and %d impostor trials, and there are %zu and %zu",
            LEAST_OWNERS, LEAST_IMPOSTORS, owners, set->count - owners);
    double owner_total = 0, impostor_total = 0;
    group_tally *group, *end = set->groups + set->group_count;
    for (group = set->groups; group < end; group++) {
        double size = sqrt(group->owners + group->impostors);
        group->owner_weight = size / fmax(group->owners, 1);
        group->impostor_weight = size / fmax(group->impostors, 1);
        owner_total += group->owner_weight * group->owners;
        impostor_total += group->impostor_weight * group->impostors;
    }
    for (group = set->groups; group < end; group++) {
        group->owner_weight /= owner_total;
        group->impostor_weight /= impostor_total;
    }
    return SPKV_OK;
}

typedef struct {
    float *values; /* room for one a trial */
    size_t count;
} sample;

static float exceeded_by(const sample *sorted, double share) {
    return sorted->values[(size_t)(share * (double)(sorted->count - 1))];
}

typedef float (*trial_measure)(const score_map *map, const trial *attempt);

static void sample_owners(const trial_set *set, const score_map *map, trial_measure measure,
                          sample *out) {
    out->count = 0;
    for (const labelled_trial *next = set->trials; next < set->trials + set->count; next++)
        if (is_owner(next)) out->values[out->count++] = measure(map, &next->trial);
    spkv_sort_falling(out->values, out->count);
}

#define MEASURE(name, value)                                                                       \
    static float name(const score_map *map, const trial *attempt) {                                \
        (void)map;                                                                                 \
        return (float)(value);                                                                     \
    }
MEASURE(nearness_of, attempt->nearness)
MEASURE(typicality_of, attempt->enrolled.typicality)
MEASURE(voicing_of, attempt->enrolled.voicing)
MEASURE(llr_of, spkv_map_llr(map, attempt))

static float limit_at(const sample *sorted, double share) {
    float edge = exceeded_by(sorted, share);
    return edge + LIMIT_ROOM * (edge - exceeded_by(sorted, 0.5));
}

static void fit_limits(const trial_set *set, const score_map *prior, score_map *map, sample *room) {
    sample_owners(set, map, nearness_of, room);
    map->usual_nearness = exceeded_by(room, 0.5);
    map->most_nearness = limit_at(room, UNFAMILIAR_SHARE);
    sample_owners(set, map, typicality_of, room);
    map->usual_typicality = exceeded_by(room, 0.5);
    map->least_typicality = limit_at(room, 1 - UNFAMILIAR_SHARE);
    sample_owners(set, map, voicing_of, room);
    map->least_voicing = limit_at(room, 1 - UNFAMILIAR_SHARE);
    if (!prior) return;
    map->usual_nearness = prior->usual_nearness;
    map->usual_typicality = prior->usual_typicality;
    map->most_nearness = MAX(map->most_nearness, prior->most_nearness);
    map->least_typicality = MIN(map->least_typicality, prior->least_typicality);
    map->least_voicing = MIN(map->least_voicing, prior->least_voicing);
}

/* How far impostors rise above the level of their own session's peers. */
static float peer_gap(const trial_set *set, const score_map *map, sample *gaps) {
    gaps->count = 0;
    const labelled_trial *next = set->trials, *end = next + set->count;
    while (next < end) {
        float peers[MOST_PEERS];
        size_t count = 0, first = gaps->count;
        for (uint32_t session = next->session; next < end && next->session == session; next++) {
            float llr = llr_of(map, &next->trial);
            if (count < MOST_PEERS) peers[count++] = llr;
            if (!is_owner(next)) gaps->values[gaps->count++] = llr;
        }
        float level = spkv_peer_level(peers, count);
        if (isinf(level)) gaps->count = first;
        for (size_t i = first; i < gaps->count; i++) gaps->values[i] -= level;
    }
    spkv_sort_falling(gaps->values, gaps->count);
    return gaps->count ? exceeded_by(gaps, PEER_RATE) : 0;
}

static spkv_status fit_parts(const trial_set *set, const score_map *prior, score_map *map,
                             sample *room, spkv_error *error) {
    TRY(weigh_groups(set, error));
    *map = (score_map){0};
    fit_limits(set, prior, map, room);
    spkv_fit_weights(set, prior, map);
    TRY(spkv_fit_thresholds(set, map, error));
    sample_owners(set, map, llr_of, room);
    map->reject_below = MIN(exceeded_by(room, 1 - REJECTED_SHARE), 0.0F);
    map->other_voice_below = MIN(exceeded_by(room, 1 - OTHER_VOICE_SHARE), map->reject_below);
    map->usual_peer_level = (float)spkv_map_threshold(map, 0.01) - peer_gap(set, map, room);
    return SPKV_OK;
}

spkv_status spkv_map_fit(trial_set set, const score_map *prior, score_map *map, spkv_error *error) {
    sample room = {spkv_alloc(set.count, sizeof(float)), 0};
    set.groups = spkv_alloc(set.group_count, sizeof *set.groups);
    spkv_status status =
        room.values && set.groups ? fit_parts(&set, prior, map, &room, error) : FAIL_MEMORY(error);
    spkv_free(room.values);
    spkv_free(set.groups);
    return status;
}
