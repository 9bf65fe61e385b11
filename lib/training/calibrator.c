/* Collecting labelled trials for a calibration. */
#include "training/calibrator.h"

#include "base/random.h"
#include "calibration/fit.h"
#include "speaker/decision.h"

/* Without embeddings a trial is slow, so a session meets only about MOST_SLOW_CLAIMS others. */
enum { MAX_GROUPS = 4096, MAX_TRIALS = 20000000, MOST_SLOW_CLAIMS = 20 };

typedef struct {
    spkv_voiceprint *voiceprint;
    uint64_t name; /* the speaker's, hashed */
    uint32_t speaker, group;
} enrolled;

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
    spkv_free(calibrator->speakers.data);
    spkv_free(calibrator->summaries.data);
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
    float embedding[MAX_EMBEDDING];
    TRY(spkv_engine_embed(core, voiceprint->fields.payload, embedding, error));
    spkv_vectors_append(&calibrator->new_cohort, embedding);
    return SPKV_OK;
}

static const vector_table *cohort_of(const spkv_calibrator *calibrator) {
    const vector_table *added = &calibrator->new_cohort.table;
    return added->count ? added : spkv_engine_cohort(&calibrator->core);
}

static uint64_t hash_of(const char *text) { return spkv_hash(text, strlen(text)); }

/* The count of the names, if it is not among them. */
static uint32_t place_of(const growing_array *names, const char *name) {
    uint64_t hash = hash_of(name);
    uint32_t place = 0;
    while (place < COUNT_IN(*names, uint64_t) && ((const uint64_t *)names->data)[place] != hash)
        place++;
    return place;
}

/* There is room for the name. */
static uint32_t number_of(growing_array *names, const char *name) {
    uint64_t hash = hash_of(name);
    uint32_t place = place_of(names, name);
    if (place == COUNT_IN(*names, uint64_t)) spkv_array_append(names, &hash, sizeof hash);
    return place;
}

static claim_summary *summary_at(const spkv_calibrator *calibrator, size_t index) {
    return (claim_summary *)((char *)calibrator->summaries.data +
                             index * spkv_summary_size(&calibrator->core));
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
    if (place_of(&calibrator->groups, group) == MAX_GROUPS)
        return FAIL(error, SPKV_ERROR_LIMIT, "over %d groups", MAX_GROUPS);
    if (!spkv_array_reserve(&calibrator->groups, sizeof(uint64_t)) ||
        !spkv_array_reserve(&calibrator->speakers, sizeof(uint64_t)) ||
        !spkv_array_reserve(&calibrator->enrolled, sizeof(enrolled)) ||
        !spkv_array_reserve(&calibrator->summaries, spkv_summary_size(core)) ||
        !spkv_vectors_reserve(&calibrator->vectors))
        return FAIL_MEMORY(error);
    TRY(spkv_claim_prepare(core, &voiceprint->fields, voiceprint->fields.payload,
                           cohort_of(calibrator), &calibrator->vectors,
                           summary_at(calibrator, COUNT_IN(calibrator->enrolled, enrolled)),
                           error));
    calibrator->summaries.size += spkv_summary_size(core);
    enrolled added = {(spkv_voiceprint *)voiceprint, hash_of(speaker),
                      number_of(&calibrator->speakers, speaker),
                      number_of(&calibrator->groups, group)};
    add_holder(&voiceprint->holders);
    spkv_array_append(&calibrator->enrolled, &added, sizeof added);
    return SPKV_OK;
}

static spkv_status try_group(const spkv_calibrator *calibrator, uint32_t group, uint64_t speaker,
                             spkv_session *session, growing_array *trials, spkv_error *error) {
    const engine *core = &calibrator->core;
    const enrolled *all = calibrator->enrolled.data;
    size_t count = COUNT_IN(calibrator->enrolled, enrolled), members = 0;
    for (size_t i = 0; i < count; i++) members += all[i].group == group;
    labelled_trial added = {.group = group, .session = (uint32_t)COUNT_IN(*trials, labelled_trial)};
    trial_side test = spkv_session_side(session, cohort_of(calibrator));
    uint64_t random = speaker + spkv_hash(&test, sizeof test);
    for (size_t i = 0; i < count; i++) {
        if (all[i].group != group) continue;
        if (!core->plan.embedding && all[i].name != speaker &&
            next_random(&random) % members >= MOST_SLOW_CLAIMS)
            continue;
        claim claimed = {summary_at(calibrator, i), &calibrator->vectors.table, i,
                         all[i].voiceprint->fields.payload};
        float raw_score;
        TRY(spkv_claim_score(session, &claimed, &raw_score, error));
        TRY(spkv_claim_trial(session, &claimed, raw_score, &added.trial, error));
        added.trial.test = test;
        added.claimed = all[i].speaker;
        if (!spkv_array_append(trials, &added, sizeof added)) return FAIL_MEMORY(error);
    }
    return SPKV_OK;
}

spkv_status spkv_calibrator_try(const spkv_calibrator *calibrator, const char *group,
                                const char *speaker, spkv_session *session, growing_array *trials,
                                spkv_error *error) {
    TRY(spkv_engine_check_same(&calibrator->core, &session->core, error));
    TRY(spkv_session_gather_final(session, false, error));
    uint32_t number = place_of(&calibrator->groups, group);
    if (number == COUNT_IN(calibrator->groups, uint64_t))
        return FAIL(error, SPKV_ERROR_NOT_FOUND, "group '%.200s' has no voiceprints", group);
    /* Audio that would be undecided anyway says nothing about decisions. */
    int32_t reason = spkv_session_describe(session).reason;
    if (reason != SPKV_REASON_NONE && reason != SPKV_REASON_UNCALIBRATED) return SPKV_OK;
    return try_group(calibrator, number, hash_of(speaker), session, trials, error);
}

spkv_status spkv_calibrator_keep(spkv_calibrator *calibrator, const char *speaker,
                                 const growing_array *trials, spkv_error *error) {
    size_t before = COUNT_IN(calibrator->trials, labelled_trial);
    size_t count = COUNT_IN(*trials, labelled_trial);
    if (before + count > MAX_TRIALS)
        return FAIL(error, SPKV_ERROR_LIMIT, "a calibration takes at most %d trials", MAX_TRIALS);
    if (!spkv_array_reserve(&calibrator->speakers, sizeof(uint64_t)) ||
        !spkv_array_reserve(&calibrator->trials, trials->size))
        return FAIL_MEMORY(error);
    labelled_trial *added = spkv_array_append(&calibrator->trials, trials->data, trials->size);
    uint32_t number = number_of(&calibrator->speakers, speaker);
    for (size_t i = 0; i < count; i++) {
        added[i].speaker = number;
        added[i].session += (uint32_t)before;
    }
    return SPKV_OK;
}

spkv_status spkv_calibrator_add_session(spkv_calibrator *calibrator, const char *group,
                                        const char *speaker, spkv_session *session,
                                        spkv_error *error) {
    REQUIRE(calibrator != NULL && group != NULL && speaker != NULL && session != NULL);
    growing_array trials = {0};
    spkv_status status = spkv_calibrator_try(calibrator, group, speaker, session, &trials, error);
    if (status == SPKV_OK) status = spkv_calibrator_keep(calibrator, speaker, &trials, error);
    spkv_free(trials.data);
    return status;
}

spkv_status spkv_calibrator_finish(spkv_calibrator *calibrator, spkv_calibration **calibration,
                                   spkv_error *error) {
    REQUIRE_OUTPUT(calibration);
    REQUIRE(calibrator != NULL);
    const engine *core = &calibrator->core;
    const spkv_strategy *strategy = &core->strategy;
    score_map map;
    const score_map *prior = core->calibration ? &core->calibration->map : NULL;
    trial_set set = {calibrator->trials.data, COUNT_IN(calibrator->trials, labelled_trial),
                     (uint32_t)COUNT_IN(calibrator->groups, uint64_t),
                     (uint32_t)COUNT_IN(calibrator->speakers, uint64_t)};
    TRY(spkv_map_fit(set, prior, &map, error));
    map.least_take_seconds = calibrator->least_take_seconds;
    if (prior) map.least_take_seconds = MIN(map.least_take_seconds, prior->least_take_seconds);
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
