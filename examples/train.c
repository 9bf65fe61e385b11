/* Trains a small background model. It decides nothing until it is calibrated; see docs/training.md.
 * usage: train MODEL AUDIO... */
#include "common.h"

static int32_t show(void *label, double done) {
    fprintf(stderr, "\r%s: %3.0f %%%s", (const char *)label, 100 * done, done < 1 ? "" : "\n");
    return 0;
}

int main(int count, char **paths) {
    if (count < 3) stop("usage: train MODEL AUDIO...");
    spkv_options *options;
    spkv_trainer *trainer;
    check(spkv_options_create(&options, &error));
    check(spkv_options_set_number(options, "mixtures", 16, &error));
    check(spkv_trainer_create(spkv_strategy_find("full-band"), options, &trainer, &error));
    for (int i = 2; i < count; i++) {
        recording audio = read_recording(paths[i]);
        check(
            spkv_trainer_add(trainer, paths[i], &audio.format, audio.samples, audio.count, &error));
        free(audio.samples);
    }

    spkv_model *model;
    spkv_bytes *bytes;
    check(spkv_trainer_finish(trainer, show, "training", &model, &error));
    check(spkv_model_to_bytes(model, &bytes, &error));
    check(spkv_bytes_save(bytes, paths[1], &error));
    spkv_bytes_free(bytes);
    spkv_model_free(model);
    spkv_trainer_free(trainer);
    spkv_options_free(options);
    return 0;
}
