/* Checking a caller's options against the tables of whoever uses them. */
#ifndef SPKV_BASE_OPTIONS_H
#define SPKV_BASE_OPTIONS_H

#include "base/container.h"

enum { MAX_OPTIONS = 16 };

#define NUMBER_OPTION(name, default_value, minimum, maximum, help)                                 \
    { sizeof(spkv_option_info), 0, name, help, NULL, default_value, minimum, maximum }
#define INTEGER_OPTION(name, default_value, minimum, maximum, help)                                \
    { sizeof(spkv_option_info), 1, name, help, NULL, default_value, minimum, maximum }
#define CHOICE_OPTION(name, default_value, choices, help)                                          \
    { sizeof(spkv_option_info), 1, name, help, choices, default_value, 0, 0 }

typedef struct {
    const spkv_option_info *infos;
    size_t count;
    double *values;
    bool preset; /* the values already hold the defaults */
} option_table;

/* Fills each table's values. An option that is in none of the tables is an error. */
spkv_status spkv_options_resolve(const spkv_options *options, const option_table *tables,
                                 size_t table_count, spkv_error *error);
spkv_option_info spkv_option_at(const spkv_option_info *infos, size_t index);
bool spkv_option_allows(const spkv_option_info *info, double value);

#endif
