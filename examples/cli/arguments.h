/* The command line. */
#ifndef ARGUMENTS_H
#define ARGUMENTS_H

#include "tool.h"

/* Each option's letter, which is how a command lists the ones that it takes. */
enum {
    STORE = 'd',
    STRATEGY = 's',
    MODEL = 'm',
    SET = 'S',
    FALSE_ACCEPT = 'f',
    THREADS = 't',
    JSON = 'j',
    RATE = 'r',
    CHANNELS = 'c',
    CHANNEL = 'l',
    ENCODING = 'e',
    OUT = 'o',
    ENROLL = 'E',
    TEST = 'T',
    TRIALS = 'L',
    REPLACE = 'R',
    ADD = 'A',
    ADAPT = 'a',
    MOVE = 'v',
    TOP = 'n',
    NOISE = 'N',
    SNR = 'B',
    IMPULSE = 'I',
    COHORT = 'C',
    DET = 'D',
    HISTOGRAM = 'H',
    TAKES = 'k',
    EMBEDDING = 'b',
    UNCALIBRATED = 'u',
    PHRASE = 'P',
    MODELS = 'M',
    SPEAKERS = 'K',
    TIMELINE = 'W',
    IGNORE = 'i',
    FOLLOW = 'F',
    HELP = 'h',
    OPTION_LETTERS = 128
};

typedef struct {
    const char **values;
    size_t count;
} value_list;

typedef struct {
    value_list options[OPTION_LETTERS];
    char **operands;
    size_t operand_count;
    int threads;
    bool json;
} arguments;

/* `allowed` has the letters of the options that the command takes. */
void parse_arguments(int count, char **words, const char *allowed, arguments *parsed);
void print_options(const char *allowed);
void arguments_free(arguments *given);

/* The last value given, or NULL; "" for a flag. */
const char *option(const arguments *given, int letter);
const char *required_option(const arguments *given, int letter);
long integer_option(const arguments *given, int letter, long otherwise, long least, long most);

#endif
