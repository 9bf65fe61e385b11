#include "speaker/engine.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "speaker/sameness.h"

static const spkv_option_info setting_infos[SETTING_COUNT] = {
    NUMBER_OPTION("false-accept", 0.01, 1e-9, 0.5, "share of impostors that may be accepted"),
    INTEGER_OPTION("window", 0, 0, 10, "score only the last so many seconds of speech; 0 for all"),
    NUMBER_OPTION("enroll-seconds", 5, 0, 600, "speech that an enrolment needs"),
    INTEGER_OPTION("channel", 0, 0, MAX_CHANNELS, "the one to hear, from 1; 0 mixes them"),
    INTEGER_OPTION("trusted-top-up", 0, 0, 1, "1 if the person has been authenticated another way"),
    INTEGER_OPTION("model-calibration", 1, 0, 1, "0 leaves it aside, as to calibrate afresh"),
    INTEGER_OPTION("phrase", 0, 0, 1, "1 to enrol a pass phrase, or for a gallery to hold them"),
    CHOICE_OPTION("voices", VOICES_ONE, "one|any|unchecked", "what to make of several voices"),
    INTEGER_OPTION("follow", 0, 0, 1, "1 to judge only the speech since the speaker last changed"),
    NUMBER_OPTION("lapse-seconds", 20, 1, 3600, "silence that ends a window or a followed voice"),
    KERNELS_OPTION,
};

static bool is_name(const char *name) { return name && *name && strlen(name) <= MAX_NAME; }

spkv_status spkv_check_strategy(const spkv_strategy *strategy, spkv_error *error) {
    if (!strategy) return FAIL(error, SPKV_ERROR_UNSUPPORTED, "this build lacks that strategy");
    REQUIRE_STRUCT(strategy);
    REQUIRE(is_name(strategy->name) && is_name(strategy->model));
    REQUIRE(!strategy->payload_name || is_name(strategy->payload_name));
    REQUIRE(strategy->plan && strategy->feed && strategy->enroll);
    REQUIRE(!strategy->score != !strategy->embed);
    REQUIRE(strategy->option_count <= MAX_OPTIONS);
    if (strategy->option_count) REQUIRE_STRUCT(strategy->options);
    for (uint32_t i = 0; i < strategy->option_count; i++)
        REQUIRE(is_name(spkv_option_at(strategy->options, i).name));
    return SPKV_OK;
}

static spkv_status choose_model(engine *core, const spkv_setup *setup, spkv_error *error) {
    const char *usual = setup->model ? setup->model->info.strategy : "embedding";
    core->strategy_address = setup->strategy ? setup->strategy : spkv_strategy_find(usual);
    if (!core->strategy_address)
        return FAIL(error, SPKV_ERROR_UNSUPPORTED, "this build has no strategy '%s'", usual);
    TRY(spkv_check_strategy(core->strategy_address, error));
    READ_STRUCT(&core->strategy, core->strategy_address);
    if (!setup->model) return spkv_model_builtin(core->strategy.model, &core->model, error);
    add_holder(&setup->model->holders);
    core->model = (spkv_model *)setup->model;
    return SPKV_OK;
}

static spkv_status choose_calibration(engine *core, const spkv_calibration *given,
                                      spkv_error *error) {
    const spkv_model *model = core->model;
    const spkv_calibration *found = NULL;
    if (!given && !core->settings[SETTING_MODEL_CALIBRATION]) return SPKV_OK;
    for (uint32_t i = 0; i < (given ? 1 : model->info.calibrations) && !found; i++) {
        const spkv_calibration *next = given ? given : model->calibrations[i];
        if (spkv_calibration_fits(next, model->info.fingerprint, &core->strategy, core->options) &&
            (!next->cohort.count || (uint32_t)next->cohort.dimension == core->plan.embedding))
            found = next;
    }
    if (!found && given)
        return FAIL(error, SPKV_ERROR_MISMATCH,
                    "the calibration was made for another model, strategy or options");
    if (!found) return SPKV_OK;
    add_holder(&found->holders);
    core->calibration = (spkv_calibration *)found;
    double rate = core->settings[SETTING_FALSE_ACCEPT],
           least = spkv_map_strictest_rate(&found->map);
    if (rate >= least * (1 - 1e-9)) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_RATE_TOO_STRICT,
                "a false-accept rate of %g is stricter than the %.2g that the calibration of '%s' "
                "vouches for",
                rate, least, core->strategy.name);
}

static void bind_context(engine *core, const kernel_set *kernels) {
    core->context = (strategy_context){.public = {sizeof(spkv_context), &core->model->info,
                                                  core->options, core->strategy.user_data, NULL},
                                       .model = core->model,
                                       .kernels = kernels};
}

static spkv_status make_plan(engine *core, spkv_error *error) {
    const spkv_strategy *strategy = &core->strategy;
    spkv_plan *plan = &core->plan;
    plan->size = sizeof *plan;
    spkv_status status = strategy->plan(&core->context.public, plan);
    if (status != SPKV_OK)
        return FAIL(error, status, "strategy '%s' needs a %s model, and this one is for '%s'",
                    strategy->name, strategy->model, core->model->info.strategy);
    REQUIRE(plan->payload > 0 && plan->payload <= MAX_PAYLOAD);
    REQUIRE(strategy->merge || plan->payload % sizeof(float) == 0);
    REQUIRE(!plan->embedding == !strategy->embed);
    REQUIRE(plan->embedding % 4 == 0 && plan->embedding <= MAX_EMBEDDING);
    return SPKV_OK;
}

static spkv_status check_can_sort(const engine *core, const char *purpose, spkv_error *error) {
    if (spkv_engine_sorts_voices(core)) return SPKV_OK;
    if (!core->plan.embedding)
        return FAIL(error, SPKV_ERROR_UNSUPPORTED,
                    "%s needs embeddings, and strategy '%s' has none", purpose,
                    core->strategy.name);
    if (!core->calibration)
        return FAIL(error, SPKV_ERROR_UNSUPPORTED, "%s needs a calibration, and none fits",
                    purpose);
    return FAIL(error, SPKV_ERROR_OPTION, "%s cannot go with voices=unchecked", purpose);
}

static spkv_status choose_ignored(engine *core, const spkv_setup *setup, spkv_error *error) {
    if (!setup->ignored_count) return SPKV_OK;
    REQUIRE(setup->ignored != NULL);
    if (setup->ignored_count > MOST_IGNORED)
        return FAIL(error, SPKV_ERROR_LIMIT, "at most %d voices can be ignored", MOST_IGNORED);
    TRY(check_can_sort(core, "ignoring a voice", error));
    if (!(core->ignored = spkv_alloc(1, sizeof *core->ignored))) return FAIL_MEMORY(error);
    TRY(spkv_engine_equip(core, error));
    for (uint64_t i = 0; i < setup->ignored_count; i++) {
        REQUIRE(setup->ignored[i] != NULL);
        TRY(spkv_engine_check_voiceprint(core, setup->ignored[i], error));
        TRY(spkv_ignored_add(core, &setup->ignored[i]->fields, error));
    }
    spkv_free(core->context.public.scratch);
    bind_context(core, core->context.kernels);
    return SPKV_OK;
}

spkv_status spkv_engine_init(engine *core, const spkv_setup *given, spkv_error *error) {
    spkv_setup setup = {.size = sizeof setup};
    if (given) {
        REQUIRE_STRUCT(given);
        READ_STRUCT(&setup, given);
    }
    TRY(choose_model(core, &setup, error));
    const option_table tables[] = {
        {setting_infos, SETTING_COUNT, core->settings, false},
        {core->strategy.options, core->strategy.option_count, core->options, false}};
    TRY(spkv_options_resolve(setup.options, tables, COUNT_OF(tables), error));
    const kernel_set *kernels;
    TRY(spkv_choose_kernels(core->settings[SETTING_KERNELS], &kernels, error));
    bind_context(core, kernels);
    TRY(make_plan(core, error));
    if (core->settings[SETTING_PHRASE]) TRY(spkv_bands_check(&core->model->features, error));
    TRY(choose_calibration(core, setup.calibration, error));
    if (core->settings[SETTING_FOLLOW]) TRY(check_can_sort(core, "following a call", error));
    if (core->settings[SETTING_VOICES] == VOICES_ANY)
        TRY(check_can_sort(core, "voices=any", error));
    return choose_ignored(core, &setup, error);
}

void spkv_engine_copy(engine *core, const engine *from) {
    *core = *from;
    add_holder(&core->model->holders);
    if (core->calibration) add_holder(&core->calibration->holders);
    if (core->ignored) add_holder(&core->ignored->holders);
    bind_context(core, from->context.kernels);
}

spkv_status spkv_engine_equip(engine *core, spkv_error *error) {
    const gmm *mixture = &core->model->mixture;
    size_t own = ROUND_UP((size_t)core->plan.scratch, ALIGNMENT);
    size_t floats =
        mixture->mixtures ? spkv_gmm_floats(mixture) + spkv_gmm_work_floats(mixture) : 0;
    char *memory = core->context.public.scratch = spkv_alloc(1, own + sizeof(float) * floats);
    if (!memory) return FAIL_MEMORY(error);
    if (floats) {
        core->context.adapted = spkv_gmm_place(mixture, (float *)(memory + own));
        core->context.work = (float *)(memory + own) + spkv_gmm_floats(mixture);
    }
    return SPKV_OK;
}

void spkv_engine_release(engine *core) {
    spkv_free(core->context.public.scratch);
    if (core->ignored && drop_holder(&core->ignored->holders)) spkv_free(core->ignored);
    spkv_calibration_free(core->calibration);
    spkv_model_free(core->model);
}

spkv_status spkv_calibration_from_setup(const spkv_setup *setup, spkv_calibration **calibration,
                                        spkv_error *error) {
    REQUIRE_OUTPUT(calibration);
    engine core = {0};
    spkv_status status = spkv_engine_init(&core, setup, error);
    if (status == SPKV_OK && !core.calibration)
        status = FAIL(error, SPKV_ERROR_NOT_FOUND, "no calibration fits '%s' with these options",
                      core.strategy.name);
    if (status == SPKV_OK) {
        *calibration = core.calibration;
        core.calibration = NULL;
    }
    spkv_engine_release(&core);
    return status;
}

const char *spkv_engine_payload_name(const engine *core) {
    return core->strategy.payload_name ? core->strategy.payload_name : core->strategy.name;
}

const vector_table *spkv_engine_cohort(const engine *core) {
    static const vector_table none = {0};
    return core->calibration ? &core->calibration->cohort : &none;
}

spkv_status spkv_engine_check_voiceprint(const engine *core, const spkv_voiceprint *voiceprint,
                                         spkv_error *error) {
    const voiceprint_fields *fields = &voiceprint->fields;
    if (strcmp(fields->payload_name, spkv_engine_payload_name(core)) != 0 ||
        fields->payload_version != core->strategy.version)
        return FAIL(
            error, SPKV_ERROR_MISMATCH,
            "the voiceprint is of strategy '%s' version %" PRIu32 ", not '%s' version %" PRIu32,
            fields->strategy, fields->payload_version, core->strategy.name, core->strategy.version);
    if (fields->fingerprint != core->model->info.fingerprint)
        return FAIL(error, SPKV_ERROR_MISMATCH,
                    "the voiceprint was made with model %016" PRIx64 ", not %016" PRIx64,
                    fields->fingerprint, core->model->info.fingerprint);
    if (fields->payload_size != core->plan.payload ||
        (fields->has_foil && fields->foil.dimension != spkv_foil_dimension(core)))
        return spkv_engine_report(core, SPKV_ERROR_DAMAGED, error);
    return SPKV_OK;
}

spkv_status spkv_engine_check_same(const engine *core, const engine *other, spkv_error *error) {
    bool same = core->strategy_address == other->strategy_address &&
                core->model->info.fingerprint == other->model->info.fingerprint;
    for (int i = 0; i < MAX_OPTIONS; i++) same = same && core->options[i] == other->options[i];
    if (same) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_MISMATCH, "the session has another model, strategy or options");
}

spkv_status spkv_engine_report(const engine *core, spkv_status status, spkv_error *error) {
    if (status == SPKV_OK) return SPKV_OK;
    const char *name = core->strategy.name;
    if (status == SPKV_ERROR_DAMAGED)
        return FAIL(error, status, "the voiceprint is damaged: '%s' cannot have made its values",
                    name);
    if (status == SPKV_ERROR_MISMATCH)
        return FAIL(error, status, "the voiceprint was enrolled with other options of '%s'", name);
    return FAIL(error, status, "strategy '%s' failed: %s", name, spkv_status_name(status));
}

spkv_status spkv_engine_embed(const engine *core, const void *payload, float *embedding,
                              spkv_error *error) {
    spkv_status status = core->strategy.embed(&core->context.public, payload, embedding);
    if (status == SPKV_OK && !spkv_normalise(embedding, (int)core->plan.embedding))
        status = SPKV_ERROR_DAMAGED;
    return spkv_engine_report(core, status, error);
}

bool spkv_engine_embed_rows(const engine *core, const frame_rows *rows, void *state, void *payload,
                            float *embedding) {
    spkv_frames frames = frames_of(rows);
    spkv_engine_reset(core, state);
    core->strategy.feed(&core->context.public, state, &frames);
    if (core->strategy.conclude) core->strategy.conclude(&core->context.public, state);
    spkv_engine_enroll(core, state, payload);
    return spkv_engine_embed(core, payload, embedding, NULL) == SPKV_OK;
}

void spkv_engine_reset(const engine *core, void *state) {
    memset(state, 0, core->plan.state);
    if (core->strategy.reset) core->strategy.reset(&core->context.public, state);
}

void spkv_engine_enroll(const engine *core, const void *state, void *payload) {
    memset(payload, 0, core->plan.payload);
    core->strategy.enroll(&core->context.public, state, payload);
}

spkv_status spkv_engine_score(const engine *core, const void *state, const void *payload,
                              float *score, spkv_error *error) {
    double found = 0;
    spkv_status status = core->strategy.score(&core->context.public, state, payload, &found);
    if (status == SPKV_OK && !(fabs(found) < 1e30)) status = SPKV_ERROR_DAMAGED;
    if (status == SPKV_OK) *score = (float)found;
    return spkv_engine_report(core, status, error);
}

spkv_status spkv_engine_merge(const engine *core, void *payload, double weight, const void *other,
                              double other_weight, spkv_error *error) {
    if (core->strategy.merge)
        return spkv_engine_report(
            core, core->strategy.merge(&core->context.public, payload, weight, other, other_weight),
            error);
    float *sums = payload;
    size_t count = core->plan.payload / sizeof *sums;
    for (size_t i = 0; i < count; i++)
        sums[i] = (float)(weight * sums[i] + other_weight * ((const float *)other)[i]);
    return spkv_engine_report(core, spkv_all_finite(sums, count) ? SPKV_OK : SPKV_ERROR_DAMAGED,
                              error);
}
