#include "arguments.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "audio.h"

enum { MOST_THREADS = 64 };

static const struct {
    int letter;
    const char *name, *value, *help;
} known[] = {
    {STORE, "store", "FILE", "the store of voiceprints"},
    {OUT, "out", "FILE", "where to write"},
    {ENROLL, "enroll", "LIST", "clips to enrol"},
    {TEST, "test", "LIST", "clips to try against them"},
    {TRIALS, "trials", "FILE", "a Kaldi- or VoxCeleb-style trial list"},
    {TAKES, "takes", "N", "clips of each speaker to enrol from a single list (3)"},
    {REPLACE, "replace", NULL, "replace an id that is already enrolled"},
    {ADD, "add", NULL, "top up an id that is already enrolled"},
    {ADAPT, "adapt", NULL, "after a clear accept, let the voiceprint learn from the audio"},
    {TOP, "top", "N", "how many matches to print (3)"},
    {NOISE, "noise", "PATH", "a noise file, or a folder of them"},
    {SNR, "snr", "DB,...", "signal-to-noise ratios at which to add it (10)"},
    {IMPULSE, "impulse", "PATH", "an impulse response, or a folder of them; can be repeated"},
    {COHORT, "cohort", "LIST", "other speakers, to normalise embeddings' scores against"},
    {DET, "det", "FILE", "draw DET curves as SVG"},
    {HISTOGRAM, "histogram", "FILE", "draw score histograms as SVG"},
    {EMBEDDING, "embedding", NULL, "print the voice's embedding instead"},
    {UNCALIBRATED, "uncalibrated", NULL, "train on every speaker, and fit no calibration"},
    {STRATEGY, "strategy", "NAME", "see 'spkv info'; the default is embedding"},
    {MODEL, "model", "FILE", "instead of the built-in model"},
    {SET, "set", "OPTION=VALUE", "a library option; can be repeated"},
    {FALSE_ACCEPT, "false-accept", "RATE", "share of impostors that may be accepted (0.01)"},
    {RATE, "rate", "HZ", "the audio is raw PCM at this rate"},
    {CHANNELS, "channels", "N", "of raw PCM (1)"},
    {ENCODING, "encoding", "NAME", "of raw PCM: s16 (the default), f32, ulaw or alaw"},
    {THREADS, "threads", "N", "for work on many clips (all cores)"},
    {JSON, "json", NULL, "print JSON"},
    {HELP, "help", NULL, "print this"},
};

static const char *name_of(int letter) {
    size_t i = 0;
    while (known[i].letter != letter) i++;
    return known[i].name;
}

void print_options(const char *allowed) {
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (!strchr(allowed, known[i].letter)) continue;
        int width = printf("  --%s %s", known[i].name, known[i].value ? known[i].value : "");
        printf("%*s%s\n", 24 - width, "", known[i].help);
    }
}

const char *option(const arguments *given, int letter) {
    const value_list *list = &given->options[letter];
    return list->count ? list->values[list->count - 1] : NULL;
}

const char *required_option(const arguments *given, int letter) {
    const char *value = option(given, letter);
    if (!value || !*value) fail("this command needs --%s", name_of(letter));
    return value;
}

long integer_option(const arguments *given, int letter, long otherwise, long least, long most) {
    const char *text = option(given, letter);
    if (!text) return otherwise;
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || end == text || value < least || value > most)
        fail("--%s must be a whole number from %ld to %ld, not '%s'", name_of(letter), least, most,
             text);
    return value;
}

static void describe_raw_audio(const arguments *given) {
    static const struct {
        const char *name;
        int format;
    } encodings[] = {{"s16", SF_FORMAT_PCM_16},
                     {"f32", SF_FORMAT_FLOAT},
                     {"ulaw", SF_FORMAT_ULAW},
                     {"alaw", SF_FORMAT_ALAW}};
    const char *name = option(given, ENCODING);
    if (name || option(given, CHANNELS)) required_option(given, RATE);
    size_t i = 0;
    while (name && strcmp(encodings[i].name, name) != 0)
        if (++i == COUNT_OF(encodings))
            fail("--encoding must be s16, f32, ulaw or alaw, not '%s'", name);
    raw_audio = (SF_INFO){.samplerate = (int)integer_option(given, RATE, 0, 8000, 192000),
                          .channels = (int)integer_option(given, CHANNELS, 1, 1, 32),
                          .format = SF_FORMAT_RAW | SF_ENDIAN_LITTLE | encodings[i].format};
}

void parse_arguments(int count, char **words, const char *allowed, arguments *parsed) {
    struct option table[COUNT_OF(known) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        table[i] = (struct option){known[i].name, known[i].value != NULL, NULL, known[i].letter};
    for (int letter; (letter = getopt_long(count, words, ":h", table, NULL)) != -1;) {
        if (letter == ':') fail("%s needs a value", words[optind - 1]);
        if (letter == '?')
            fail("unknown option %s; see 'spkv %s --help'", words[optind - 1], words[0]);
        if (letter != HELP && letter != THREADS && letter != JSON && !strchr(allowed, letter))
            fail("%s takes no --%s", words[0], name_of(letter));
        value_list *list = &parsed->options[letter];
        *APPEND(list->values, list->count) = optarg ? optarg : "";
    }
    parsed->operands = words + optind;
    parsed->operand_count = (size_t)(count - optind);
    parsed->json = option(parsed, JSON) != NULL;
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    parsed->threads =
        (int)integer_option(parsed, THREADS, MIN(MAX(cores, 1), MOST_THREADS), 1, MOST_THREADS);
    describe_raw_audio(parsed);
}

void arguments_free(arguments *given) {
    for (int letter = 0; letter < OPTION_LETTERS; letter++)
        free((void *)given->options[letter].values);
}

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
    if (option(given, FALSE_ACCEPT))
        check(spkv_options_set_text(options, "false-accept", option(given, FALSE_ACCEPT),
                                    &last_error));
    return options;
}

const spkv_strategy *find_strategy(const char *name) {
    const spkv_strategy *strategy = spkv_strategy_find(name);
    if (!strategy) fail("there is no strategy '%s'; 'spkv info' lists them", name);
    return strategy;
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
    spkv_model_free(system->model);
    spkv_options_free(system->options);
}
