/* Collecting labelled trials for a calibration. */
#include <string.h>

#include "speaker/session.h"

enum { LEAST_COHORT = 50, MAX_GROUPS = 4096, MAX_TRIALS = 20000000 };

typedef struct {
    spkv_voiceprint *voiceprint;
    uint64_t speaker; /* hashed, as are the groups' names */
    uint32_t group;
    cohort_statistics norm;
} enrolled;

struct spkv_calibrator {
    engine core;
    vector_store new_cohort, vectors;
    growing_array groups, enrolled, trials;
};

#define COUNT_IN(array, type) ((array).size / sizeof(type))

spkv_status spkv_calibrator_create(const spkv_setup *setup, spkv_calibrator **calibrator,
                                   spkv_error *error) {
    REQUIRE_OUTPUT(calibrator);
    spkv_calibrator *made = spkv_alloc(1, sizeof *made);
    if (!made) return FAIL_MEMORY(error);
    spkv_status status = spkv_engine_init(&made->core, setup, error);
    if (status == SPKV_OK) status = spkv_engine_equip(&made->core, error);
    made->new_cohort.table.dimension = made->vectors.table.dimension =
        (int)made->core.plan.embedding;
    if (status == SPKV_OK) *calibrator = made;
    else spkv_calibrator_free(made);
    return status;
}

void spkv_calibrator_free(spkv_calibrator *calibrator) {
    if (!calibrator) return;
    for (size_t i = 0; i < COUNT_IN(calibrator->enrolled, enrolled); i++)
        spkv_voiceprint_free(((enrolled *)calibrator->enrolled.data)[i].voiceprint);
    spkv_free(calibrator->groups.data);
    spkv_free(calibrator->enrolled.data);
    spkv_free(calibrator->trials.data);
    spkv_vectors_free(&calibrator->new_cohort);
    spkv_vectors_free(&calibrator->vectors);
    spkv_engine_release(&calibrator->core);
    spkv_free(calibrator);
}

spkv_status spkv_calibrator_add_cohort(spkv_calibrator *calibrator,
                                       const spkv_voiceprint *voiceprint, spkv_error *error) {
    REQUIRE(calibrator != NULL && voiceprint != NULL);
    const engine *core = &calibrator->core;
    if (!core->plan.embedding)
        return FAIL(error, SPKV_ERROR_UNSUPPORTED, "strategy '%s' takes no cohort",
                    core->strategy.name);
    if (calibrator->enrolled.size)
        return FAIL(error, SPKV_ERROR_STATE, "the cohort comes before the voiceprints");
    if (calibrator->new_cohort.table.count == MAX_COHORT)
        return FAIL(error, SPKV_ERROR_LIMIT, "a cohort has at most %d speakers", MAX_COHORT);
    TRY(spkv_engine_check_voiceprint(core, voiceprint, error));
    if (!spkv_vectors_reserve(&calibrator->new_cohort)) return FAIL_MEMORY(error);
    return spkv_engine_add_vector(core, voiceprint->fields.payload, &calibrator->new_cohort, NULL,
                                  NULL, error);
}

static const vector_table *cohort_of(const spkv_calibrator *calibrator) {
    const vector_table *added = &calibrator->new_cohort.table;
    return added->count ? added : spkv_engine_cohort(&calibrator->core);
}

static uint64_t hash_of(const char *text) { return spkv_hash(text, strlen(text)); }

/* The number of groups, if it is new. */
static uint32_t find_group(const spkv_calibrator *calibrator, uint64_t name) {
    uint32_t group = 0;
    while (group < COUNT_IN(calibrator->groups, uint64_t) &&
           ((uint64_t *)calibrator->groups.data)[group] != name)
        group++;
    return group;
}

spkv_status spkv_calibrator_add_voiceprint(spkv_calibrator *calibrator, const char *group,
                                           const char *speaker, const spkv_voiceprint *voiceprint,
                                           spkv_error *error) {
    REQUIRE(calibrator != NULL && group != NULL && speaker != NULL && voiceprint != NULL);
    const engine *core = &calibrator->core;
    size_t cohort = calibrator->new_cohort.table.count;
    if (calibrator->trials.size)
        return FAIL(error, SPKV_ERROR_STATE, "voiceprints come before sessions");
    if (cohort && cohort < LEAST_COHORT)
        return FAIL(error, SPKV_ERROR_TOO_LITTLE, "a cohort needs %d speakers, and has %zu",
                    LEAST_COHORT, cohort);
    TRY(spkv_engine_check_voiceprint(core, voiceprint, error));
    uint64_t name = hash_of(group);
    enrolled added = {
        (spkv_voiceprint *)voiceprint, hash_of(speaker), find_group(calibrator, name), {0, 1}};
    if (added.group == MAX_GROUPS)
        return FAIL(error, SPKV_ERROR_LIMIT, "over %d groups", MAX_GROUPS);
    if (!spkv_array_reserve(&calibrator->groups, sizeof name) ||
        !spkv_array_reserve(&calibrator->enrolled, sizeof added) ||
        !spkv_vectors_reserve(&calibrator->vectors))
        return FAIL_MEMORY(error);
    if (core->plan.embedding)
        TRY(spkv_engine_add_vector(core, voiceprint->fields.payload, &calibrator->vectors,
                                   cohort_of(calibrator), &added.norm, error));
    if (added.group == COUNT_IN(calibrator->groups, uint64_t))
        spkv_array_append(&calibrator->groups, &name, sizeof name);
    add_holder(&voiceprint->holders);
    spkv_array_append(&calibrator->enrolled, &added, sizeof added);
    return SPKV_OK;
}

/* The score under the cohort that is being built, which the session does not have. */
static spkv_status score_trial(const spkv_calibrator *calibrator, spkv_session *session,
                               cohort_statistics norm, size_t index, float *score,
                               spkv_error *error) {
    const enrolled *claimed = (const enrolled *)calibrator->enrolled.data + index;
    if (!calibrator->core.plan.embedding) {
        TRY(spkv_session_score(session, claimed->voiceprint, error));
        *score = (float)session->last.score;
        return SPKV_OK;
    }
    float cosines[CHANNEL_STEP];
    size_t lane = index % CHANNEL_STEP;
    spkv_cosines(&calibrator->vectors.table, session->core.context.kernels, index - lane, lane + 1,
                 &session->seen.query, cosines);
    *score = as_norm(cosines[lane], claimed->norm, norm);
    return SPKV_OK;
}

static spkv_status add_trials(spkv_calibrator *calibrator, uint32_t group, uint64_t speaker,
                              spkv_session *session, spkv_error *error) {
    cohort_statistics norm = spkv_cohort_statistics(
        cohort_of(calibrator), session->core.context.kernels, &session->seen.query);
    const enrolled *claims = calibrator->enrolled.data;
    for (size_t i = 0; i < COUNT_IN(calibrator->enrolled, enrolled); i++) {
        if (claims[i].group != group) continue;
        labelled_trial added = {{0, session->seen.quality, claims[i].voiceprint->quality,
                                 (claims[i].norm.mean + norm.mean) / 2},
                                group,
                                claims[i].speaker == speaker};
        TRY(score_trial(calibrator, session, norm, i, &added.trial.score, error));
        if (COUNT_IN(calibrator->trials, labelled_trial) == MAX_TRIALS)
            return FAIL(error, SPKV_ERROR_LIMIT, "a calibration takes at most %d trials",
                        MAX_TRIALS);
        if (!spkv_array_append(&calibrator->trials, &added, sizeof added))
            return FAIL_MEMORY(error);
    }
    return SPKV_OK;
}

spkv_status spkv_calibrator_add_session(spkv_calibrator *calibrator, const char *group,
                                        const char *speaker, spkv_session *session,
                                        spkv_error *error) {
    REQUIRE(calibrator != NULL && group != NULL && speaker != NULL && session != NULL);
    TRY(spkv_engine_check_same(&calibrator->core, &session->core, error));
    TRY(spkv_session_gather_final(session, error));
    uint32_t index = find_group(calibrator, hash_of(group));
    if (index == COUNT_IN(calibrator->groups, uint64_t))
        return FAIL(error, SPKV_ERROR_NOT_FOUND, "group '%.200s' has no voiceprints", group);
    /* Audio that would be undecided anyway says nothing about decisions. */
    int32_t reason = spkv_session_describe(session).reason;
    if (reason != SPKV_REASON_NONE && reason != SPKV_REASON_UNCALIBRATED) return SPKV_OK;
    size_t before = calibrator->trials.size;
    spkv_status status = add_trials(calibrator, index, hash_of(speaker), session, error);
    if (status != SPKV_OK) calibrator->trials.size = before;
    return status;
}

spkv_status spkv_calibrator_finish(spkv_calibrator *calibrator, spkv_calibration **calibration,
                                   spkv_error *error) {
    REQUIRE_OUTPUT(calibration);
    REQUIRE(calibrator != NULL);
    const engine *core = &calibrator->core;
    const spkv_strategy *strategy = &core->strategy;
    score_map map;
    TRY(spkv_map_fit(calibrator->trials.data, COUNT_IN(calibrator->trials, labelled_trial),
                     (uint32_t)COUNT_IN(calibrator->groups, uint64_t),
                     core->calibration ? &core->calibration->map : NULL, &map, error));
    calibration_key key = {.fingerprint = core->model->info.fingerprint,
                           .strategy = strategy->name,
                           .strategy_version = strategy->version,
                           .option_count = strategy->option_count};
    for (uint32_t i = 0; i < strategy->option_count; i++) {
        key.option_names[i] = spkv_option_at(strategy->options, i).name;
        key.option_values[i] = core->options[i];
    }
    return spkv_calibration_make(&key, &map, cohort_of(calibrator), calibration, error);
}
