#include "verifier.h"

#include <stdlib.h>
#include <string.h>

#include "commands.h"

static void set_option(spkv_options *options, const char *setting) {
    const char *equals = strchr(setting, '=');
    if (!equals) fail("'%s' is not OPTION=VALUE", setting);
    char *name = format_text("%.*s", (int)(equals - setting), setting);
    check(spkv_options_set_text(options, name, equals + 1, &last_error));
    free(name);
}

spkv_options *options_from(const arguments *given) {
    spkv_options *options;
    check(spkv_options_create(&options, &last_error));
    for (size_t i = 0; i < given->options[SET].count; i++)
        set_option(options, given->options[SET].values[i]);
    if (option(given, CHANNEL))
        check(spkv_options_set_text(options, "channel", option(given, CHANNEL), &last_error));
    if (option(given, FALSE_ACCEPT))
        check(spkv_options_set_text(options, "false-accept", option(given, FALSE_ACCEPT),
                                    &last_error));
    if (option(given, PHRASE)) check(spkv_options_set_number(options, "phrase", 1, &last_error));
    if (option(given, FOLLOW)) check(spkv_options_set_number(options, "follow", 1, &last_error));
    return options;
}

const spkv_strategy *find_strategy(const char *name) {
    const spkv_strategy *strategy = spkv_strategy_find(name);
    if (!strategy) fail("there is no strategy '%s'; 'spkv info' lists them", name);
    return strategy;
}

static void fetch_ignored(const arguments *given, verifier *system) {
    const value_list *ids = &given->options[IGNORE];
    if (!ids->count) return;
    spkv_store *store = open_store(given, SPKV_STORE_EXISTING);
    system->ignored = allocate(ids->count, sizeof(spkv_voiceprint *));
    for (size_t i = 0; i < ids->count; i++)
        check_for("--ignore",
                  spkv_store_get(store, ids->values[i], &system->ignored[i], NULL, &last_error));
    spkv_store_free(store);
    system->setup.ignored = (const spkv_voiceprint *const *)system->ignored;
    system->setup.ignored_count = ids->count;
}

verifier verifier_open(const arguments *given, const char *strategy, spkv_model *stored) {
    verifier system = {
        .setup.size = sizeof system.setup, .model = stored, .options = options_from(given)};
    if (option(given, MODEL)) {
        spkv_model_free(stored);
        check(spkv_model_from_file(option(given, MODEL), &system.model, &last_error));
    }
    spkv_model_info info = {.size = sizeof info, .strategy = "embedding"};
    if (system.model) check(spkv_model_describe(system.model, &info, &last_error));
    char *parts = format_text("%s", strategy ? strategy : info.strategy), *rest = parts;
    system.setup.strategy = find_strategy(strsep(&rest, ":"));
    while (rest) set_option(system.options, strsep(&rest, ":"));
    free(parts);
    if (!system.model)
        check(spkv_model_builtin(system.setup.strategy->model, &system.model, &last_error));
    system.setup.model = system.model;
    system.setup.options = system.options;
    fetch_ignored(given, &system);
    /* Trying the set-up now keeps its faults from being blamed on an audio file. */
    spkv_enrollment *trial;
    check(spkv_enrollment_create(&system.setup, NULL, &trial, &last_error));
    spkv_enrollment_free(trial);
    return system;
}

verifier verifier_for(const arguments *given, const spkv_voiceprint *voiceprint,
                      spkv_model *stored) {
    spkv_voiceprint_info info = {.size = sizeof info};
    check(spkv_voiceprint_describe(voiceprint, &info, &last_error));
    return verifier_open(given, option(given, STRATEGY) ? option(given, STRATEGY) : info.strategy,
                         stored);
}

void verifier_allow_short(verifier *system) {
    check(spkv_options_set_number(system->options, "enroll-seconds", 0, &last_error));
}

void verifier_close(verifier *system) {
    for (size_t i = 0; i < system->setup.ignored_count; i++)
        spkv_voiceprint_free(system->ignored[i]);
    free((void *)system->ignored);
    spkv_model_free(system->model);
    spkv_options_free(system->options);
}
