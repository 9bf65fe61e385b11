#include "arguments.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "raw.h"

enum { MOST_THREADS = 64 };

static const struct {
    int letter;
    const char *name, *value, *help;
} known[] = {
    {STORE, "store", "FILE", "the store of voiceprints: a file, or a postgresql:// URL"},
    {OUT, "out", "FILE", "where to write"},
    {ENROLL, "enroll", "LIST", "clips to enrol"},
    {TEST, "test", "LIST", "clips to try against them"},
    {TRIALS, "trials", "FILE", "a Kaldi- or VoxCeleb-style trial list"},
    {TAKES, "takes", "N", "clips of each speaker to enrol from a single list (3)"},
    {REPLACE, "replace", NULL, "replace an id that is already enrolled"},
    {ADD, "add", NULL, "top up an id that is already enrolled"},
    {MOVE, "move", NULL, "enrol anew with --model, if the old voiceprint clearly accepts"},
    {PHRASE, "phrase", NULL, "the takes are of one pass phrase, whose words must match too"},
    {ADAPT, "adapt", NULL, "after a clear accept, let the voiceprint learn from the audio"},
    {FOLLOW, "follow", NULL,
     "hear all of a call, and print each accept, lapse and change of speaker"},
    {IGNORE, "ignore", "ID", "leave out this enrolled voice, such as an agent's; can be repeated"},
    {TOP, "top", "N", "how many matches to print (3)"},
    {MODELS, "models", NULL, "also print each speaker's model and strategy"},
    {SPEAKERS, "speakers", "N", "how many people speak, if that is known"},
    {TIMELINE, "timeline", "FILE", "draw the turns as SVG"},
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
    {RATE, "rate", "HZ", "audio with no header is raw PCM at this rate"},
    {CHANNEL, "channel", "N", "hear this one alone, from 1, as for one side of a call"},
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
    if (option(given, ENCODING) || option(given, CHANNELS)) required_option(given, RATE);
    raw_describe((int)integer_option(given, RATE, 0, 8000, 192000),
                 (int)integer_option(given, CHANNELS, 1, 1, 32), option(given, ENCODING));
}

void parse_arguments(int count, char **words, const char *allowed, arguments *parsed) {
    struct option table[COUNT_OF(known) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        table[i] = (struct option){known[i].name, known[i].value != NULL, NULL, known[i].letter};
    for (int letter; (letter = getopt_long(count, words, ":h", table, NULL)) != -1;) {
        if (letter == ':') fail("%s needs a value", words[optind - 1]);
        if (letter == '?') /* Without its value, which can be a URL with a password. */
            fail("unknown option %.*s; see 'spkv %s --help'", (int)strcspn(words[optind - 1], "="),
                 words[optind - 1], words[0]);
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
