/* The spkv tool. */
#include <signal.h>
#include <string.h>

#include "commands.h"

#define SETUP "smSf"
#define RAW "rce"
#define ANY SIZE_MAX

typedef struct {
    const char *name;
    int (*run)(const arguments *given);
    size_t least_operands, most_operands;
    const char *options, *synopsis, *summary, *example;
} command;

static const command commands[] = {
    {"enroll", run_enroll, 2, ANY, "ldiRAvP" SETUP RAW, "--store FILE ID AUDIO...",
     "make a voiceprint from three takes of a pass phrase, or 5 s of speech",
     "--store voices.db alice take1.wav take2.wav take3.wav"},
    {"verify", run_verify, 2, 2, "ldiFaPj" SETUP RAW, "--store FILE ID AUDIO",
     "is this that speaker? exits 0 accept, 1 reject, 3 undecided",
     "--store voices.db --false-accept 0.001 alice call.wav"},
    {"identify", run_identify, 1, 1, "ldinPj" SETUP RAW, "--store FILE AUDIO",
     "who is this? exits 0 someone, 1 unknown, 3 undecided", "--store voices.db --top 5 call.wav"},
    {"compare", run_compare, 2, 2, "lj" SETUP RAW, "AUDIO AUDIO",
     "are these one voice? exits as verify does", "monday.wav friday.flac"},
    {"diarize", run_diarize, 1, 1, "ldKWj" SETUP RAW, "AUDIO",
     "who spoke when? prints RTTM, with names from any --store",
     "--store voices.db --timeline call.svg call.wav"},
    {"list", run_list, 0, 0, "dMj", "--store FILE", "print the enrolled ids", "--store voices.db"},
    {"remove", run_remove, 1, ANY, "d", "--store FILE ID...", "erase speakers",
     "--store voices.db alice"},
    {"export", run_export, 0, ANY, "do", "--store FILE --out FILE [ID...]",
     "save speakers, with their models, as one portable file",
     "--store voices.db --out backup.spkv"},
    {"import", run_import, 1, 1, "dR", "--store FILE EXPORT", "add the speakers of an export",
     "--store other.db backup.spkv"},
    {"score", run_score, 0, 0, "lETPtj" SETUP RAW, "--enroll LIST --test LIST",
     "print speaker, path, score, decision and LLR for every pair",
     "--enroll enroll.tsv --test test.tsv"},
    {"eval", run_eval, 0, 1, "ETLkNBIDHPtj" SETUP RAW,
     "LIST | --enroll LIST --test LIST | --trials FILE",
     "measure error rates on your own voices and noise",
     "voices/ --strategy embedding --strategy full-band --noise fan.wav --snr 20,5 --det det.svg"},
    {"train", run_train, 1, 1, "osSuNIt" RAW, "--strategy NAME --out MODEL LIST",
     "train and calibrate a background model",
     "--strategy full-band --set mixtures=64 --out ours.model clips.tsv"},
    {"calibrate", run_calibrate, 1, ANY, "doNICt" SETUP RAW, "(--out MODEL | --store FILE) LIST...",
     "refit the decisions to your own speakers", "--store voices.db --noise lobby.wav clips.tsv"},
    {"features", run_features, 1, 1, "bjsmS" RAW, "AUDIO", "print one row of features every 10 ms",
     "--set bands=3 --set cepstra=6 speech.wav"},
    {"info", run_info, 0, 0, "jsm", "", "print the version, kernels, strategies and their options",
     "--strategy reliable-selection"},
};

static void print_overview(FILE *out) {
    fputs("usage: spkv COMMAND [OPTION...]\n\n", out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-10s%s\n", commands[i].name, commands[i].summary);
    fputs("\nAUDIO is a file, or - for standard input. A LIST has a speaker, a tab and a path on "
          "each\n"
          "line, or is a folder with a folder for each speaker. Any error exits 2.\n"
          "'spkv COMMAND --help' gives a command's options and an example.\n",
          out);
}

static void protect_inputs(const command *chosen, const arguments *given) {
    static const int outputs[] = {OUT, DET, HISTOGRAM, TIMELINE};
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        if (option(given, outputs[i])) reserve_output(option(given, outputs[i]));
    /* The library opens these two. What calibrate saves is the model, with more in it. */
    check_input_at(option(given, STORE));
    if (chosen->run != run_calibrate) check_input_at(option(given, MODEL));
}

static int run(const command *chosen, int count, char **words) {
    arguments given = {0};
    parse_arguments(count, words, chosen->options, &given);
    int status = 0;
    if (option(&given, HELP)) {
        printf("usage: spkv %s %s\n%s\n\n", chosen->name, chosen->synopsis, chosen->summary);
        print_options(chosen->options);
        printf("\nexample: spkv %s %s\n", chosen->name, chosen->example);
    } else if (given.operand_count < chosen->least_operands ||
               given.operand_count > chosen->most_operands) {
        fail("usage: spkv %s %s", chosen->name, chosen->synopsis);
    } else {
        protect_inputs(chosen, &given);
        status = chosen->run(&given);
    }
    arguments_free(&given);
    return status;
}

static int dispatch(int count, char **words) {
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(words[0], commands[i].name) == 0) return run(&commands[i], count, words);
    if (strcmp(words[0], "--version") == 0) printf("spkv %s\n", spkv_version());
    else if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0) print_overview(stdout);
    else fail("there is no command '%s'; see 'spkv --help'", words[0]);
    return 0;
}

int main(int count, char **words) {
    if (count < 2) {
        print_overview(stderr);
        return EXIT_ERROR;
    }
    /* A limit on file size then shows as a failed write, which is cleaned up and reported. */
    signal(SIGXFSZ, SIG_IGN);
    int status = dispatch(count - 1, words + 1);
    flush_output();
    return status;
}
