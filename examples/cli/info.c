/* info. */
#include <inttypes.h>
#include <string.h>

#include "commands.h"
#include "output.h"

static void print_strategy_options(const spkv_strategy *strategy) {
    for (const spkv_option_info *info = strategy->options;
         info < strategy->options + strategy->option_count; info++) {
        const char *chosen = info->choices;
        for (int i = 0; chosen && i < (int)info->default_value; i++)
            chosen = strchr(chosen, '|') + 1;
        if (chosen)
            printf("  %s=%.*s (%s): %s\n", info->name, (int)strcspn(chosen, "|"), chosen,
                   info->choices, info->help);
        else
            printf("  %s=%g (%g to %g): %s\n", info->name, info->default_value, info->minimum,
                   info->maximum, info->help);
    }
}

static void describe(const spkv_setup *setup, bool json) {
    spkv_model_info model = {.size = sizeof model};
    spkv_calibration_info calibration = {.size = sizeof calibration};
    spkv_calibration *found;
    check(spkv_model_describe(setup->model, &model, &last_error));
    if (spkv_calibration_from_setup(setup, &found, NULL) == SPKV_OK)
        check(spkv_calibration_describe(found, &calibration, &last_error));
    if (json) {
        printf("{\"name\":\"%s\",\"model\":\"%s\",\"fingerprint\":\"%016" PRIx64
               "\",\"calibrated\":%s",
               setup->strategy->name, setup->strategy->model, model.fingerprint,
               found ? "true" : "false");
        if (found) print_json_number("strictest_rate", calibration.strictest_rate);
        putchar('}');
    } else {
        printf("%-24s%-11s model %016" PRIx64 ", ", setup->strategy->name, setup->strategy->model,
               model.fingerprint);
        if (found) printf("false accepts down to %.2g\n", calibration.strictest_rate);
        else puts("not calibrated");
    }
    spkv_calibration_free(found);
}

int run_info(const arguments *given) {
    bool one = option(given, STRATEGY) || option(given, MODEL);
    verifier chosen = one ? verifier_open(given, option(given, STRATEGY), NULL) : (verifier){0};
    printf(given->json ? "{\"version\":\"%s\",\"kernels\":\"%s\",\"strategies\":["
                       : "libspkv %s\nkernels: %s\n",
           spkv_version(), spkv_kernels_name());
    if (one) describe(&chosen.setup, given->json);
    if (one && !given->json) print_strategy_options(chosen.setup.strategy);
    for (uint32_t i = 0, printed = 0; !one && spkv_strategy_at(i); i++) {
        spkv_model *model;
        if (spkv_model_builtin(spkv_strategy_at(i)->model, &model, NULL) != SPKV_OK) continue;
        if (given->json && printed++) putchar(',');
        describe(&(spkv_setup){sizeof(spkv_setup), spkv_strategy_at(i), model, NULL, NULL},
                 given->json);
        spkv_model_free(model);
    }
    if (given->json) puts("]}");
    verifier_close(&chosen);
    return 0;
}
