/* A small model, trained on the test speech. */
#ifndef TESTS_TRAINING_H
#define TESTS_TRAINING_H

#include "support.h"

static inline spkv_trainer *filled_trainer(const char *strategy, const char *settings) {
    spkv_trainer *trainer;
    spkv_audio_format format = format_of(silence(0));
    OK(spkv_trainer_create, spkv_strategy_find(strategy), options_of(settings), &trainer);
    for (int i = 0; i < 2 * CLIPS_EACH; i++) {
        sound clip = speech(i % 2, i / 2);
        OK(spkv_trainer_add, trainer, i % 2 ? "card player" : "reader", &format, clip.samples,
           clip.count);
    }
    return trainer;
}

static inline spkv_model *small_model(const char *strategy, const char *settings) {
    spkv_model *model;
    spkv_trainer *trainer = filled_trainer(strategy, settings);
    OK(spkv_trainer_finish, trainer, NULL, NULL, &model);
    spkv_trainer_free(trainer);
    return model;
}

static inline saved saved_model(const spkv_model *model) {
    spkv_bytes *bytes;
    OK(spkv_model_to_bytes, model, &bytes);
    return keep_bytes(bytes);
}

#endif
