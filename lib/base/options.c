#include "base/options.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SETTINGS = 64 };

typedef struct {
    char name[MAX_NAME + 1];
    char text[MAX_NAME + 1]; /* empty if it was set as a number */
    double number;           /* NaN if the text is not one */
} setting;

struct spkv_options {
    setting settings[MAX_SETTINGS];
    size_t count;
};

spkv_status spkv_options_create(spkv_options **options, spkv_error *error) {
    REQUIRE_OUTPUT(options);
    *options = spkv_alloc(1, sizeof **options);
    return *options ? SPKV_OK : FAIL_MEMORY(error);
}

void spkv_options_free(spkv_options *options) { spkv_free(options); }

static double read_sign(const char **text) {
    double sign = **text == '-' ? -1 : 1;
    *text += **text == '-' || **text == '+';
    return sign;
}

static int read_digits(const char **text, double *value) {
    int count = 0;
    for (; **text >= '0' && **text <= '9'; ++*text, count++) *value = *value * 10 + (**text - '0');
    return count;
}

/* strtod would follow the host's locale. */
static double parse_number(const char *text) {
    double sign = read_sign(&text), digits = 0, exponent = 0;
    int whole = read_digits(&text, &digits), decimals = 0;
    if (*text == '.') {
        text++;
        decimals = read_digits(&text, &digits);
    }
    if (*text == 'e' || *text == 'E') {
        text++;
        double exponent_sign = read_sign(&text);
        if (!read_digits(&text, &exponent)) return NAN;
        exponent *= exponent_sign;
    }
    if (*text || whole + decimals == 0) return NAN;
    exponent -= decimals;
    return sign * (exponent < 0 ? digits / pow(10, -exponent) : digits * pow(10, exponent));
}

static spkv_status set(spkv_options *options, const char *name, const char *text, double number,
                       spkv_error *error) {
    if (strlen(name) > MAX_NAME || strlen(text) > MAX_NAME)
        return FAIL(error, SPKV_ERROR_OPTION,
                    "option '%.63s': a name or value has at most %d bytes", name, MAX_NAME);
    size_t i = 0;
    while (i < options->count && strcmp(options->settings[i].name, name) != 0) i++;
    if (i == MAX_SETTINGS) return FAIL(error, SPKV_ERROR_LIMIT, "over %d options", MAX_SETTINGS);
    options->count = MAX(options->count, i + 1);
    memcpy(options->settings[i].name, name, strlen(name) + 1);
    memcpy(options->settings[i].text, text, strlen(text) + 1);
    options->settings[i].number = number;
    return SPKV_OK;
}

spkv_status spkv_options_set_number(spkv_options *options, const char *name, double value,
                                    spkv_error *error) {
    REQUIRE(options != NULL && name != NULL);
    return set(options, name, "", value, error);
}

spkv_status spkv_options_set_text(spkv_options *options, const char *name, const char *value,
                                  spkv_error *error) {
    REQUIRE(options != NULL && name != NULL && value != NULL);
    return set(options, name, value, parse_number(value), error);
}

spkv_option_info spkv_option_at(const spkv_option_info *infos, size_t index) {
    spkv_option_info info = {.size = sizeof info};
    copy_fields(&info, sizeof info, ELEMENT_AT(infos, index), infos->size);
    return info;
}

/* The position of `text` among the choices, or their number if it is not there. */
static int find_choice(const char *choices, const char *text) {
    for (int position = 0;; position++) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(text) && memcmp(choices, text, length) == 0) return position;
        if (!choices[length]) return position + 1;
        choices += length + 1;
    }
}

bool spkv_option_allows(const spkv_option_info *info, double value) {
    if ((info->integer || info->choices) && value != floor(value)) return false;
    if (info->choices) return value >= 0 && value < find_choice(info->choices, "|");
    return value >= info->minimum && value <= info->maximum;
}

static spkv_status convert(const setting *given, const spkv_option_info *info, double *value,
                           spkv_error *error) {
    *value = info->choices ? find_choice(info->choices, given->text) : given->number;
    if (spkv_option_allows(info, *value)) return SPKV_OK;
    if (info->choices)
        return FAIL(error, SPKV_ERROR_OPTION, "option '%s' must be one of %s", info->name,
                    info->choices);
    return FAIL(error, SPKV_ERROR_OPTION, "option '%s' must be a %snumber from %g to %g",
                info->name, info->integer ? "whole " : "", info->minimum, info->maximum);
}

static spkv_status apply(const setting *given, const option_table *tables, size_t table_count,
                         spkv_error *error) {
    char known[400] = "";
    for (const option_table *table = tables; table < tables + table_count; table++)
        for (size_t i = 0; i < table->count; i++) {
            spkv_option_info info = spkv_option_at(table->infos, i);
            if (strcmp(info.name, given->name) == 0)
                return convert(given, &info, &table->values[i], error);
            size_t used = strlen(known);
            snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", info.name);
        }
    return FAIL(error, SPKV_ERROR_OPTION, "unknown option '%s'; the options here are: %s",
                given->name, known);
}

spkv_status spkv_options_resolve(const spkv_options *options, const option_table *tables,
                                 size_t table_count, spkv_error *error) {
    for (const option_table *table = tables; table < tables + table_count; table++)
        for (size_t i = 0; i < table->count && !table->preset; i++)
            table->values[i] = spkv_option_at(table->infos, i).default_value;
    for (size_t i = 0; options && i < options->count; i++)
        TRY(apply(&options->settings[i], tables, table_count, error));
    return SPKV_OK;
}
