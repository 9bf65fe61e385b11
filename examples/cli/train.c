/* train and calibrate. */
#include <stdlib.h>
#include <string.h>

#include "audio.h"
#include "calibration.h"
#include "commands.h"
#include "workers.h"

enum { LEAST_HELD_OUT = 15, MOST_HELD_OUT = 100, HELD_OUT_CLIPS = 4, HELD_OUT_ONE_IN = 4 };

typedef struct {
    spkv_trainer *trainer;
    list_entry **clips;
    size_t count;
} training;

static void *read_clip(void *shared, size_t index) {
    clip *sound = allocate(1, sizeof *sound);
    *sound = clip_read(((training *)shared)->clips[index]->path);
    return sound;
}

static void add_clip(void *shared, size_t index, void *product) {
    const training *work = shared;
    clip *sound = product;
    check_for(sound->name,
              spkv_trainer_add(work->trainer, work->clips[index]->speaker, &sound->format,
                               sound->samples, sound->count, &last_error));
    free(sound->samples);
    free(sound);
}

static int32_t show_training(void *unused, double done) {
    (void)unused;
    show_progress("training", done);
    return 0;
}

/* Speakers that the model has seen would make a calibration too trusting. */
static speaker_set hold_out(const speaker_set *all, bool wanted, training *work) {
    size_t eligible = 0;
    for (size_t i = 0; i < all->count; i++) eligible += all->speakers[i].count >= HELD_OUT_CLIPS;
    size_t count = MIN(MIN(eligible, all->count / HELD_OUT_ONE_IN), (size_t)MOST_HELD_OUT);
    if (!wanted || count < LEAST_HELD_OUT) count = 0;
    speaker_set held = {allocate(count, sizeof *held.speakers), 0, NULL};
    for (size_t i = 0, seen = 0; i < all->count; i++) {
        const speaker_clips *speaker = &all->speakers[i];
        if (speaker->count >= HELD_OUT_CLIPS && held.count * eligible < ++seen * count)
            held.speakers[held.count++] = *speaker;
        else
            for (size_t c = 0; c < speaker->count; c++)
                *APPEND(work->clips, work->count) = speaker->clips[c];
    }
    return held;
}

static void calibrate_all(const arguments *given, const char *kind, const speaker_set *held,
                          spkv_model **model) {
    const spkv_strategy *strategy;
    for (uint32_t i = 0; (strategy = spkv_strategy_at(i)); i++) {
        if (strcmp(strategy->model, kind) != 0) continue;
        verifier system = {.setup = {sizeof system.setup, strategy, *model}};
        check(spkv_options_create(&system.options, &last_error));
        system.setup.options = system.options;
        spkv_calibration *calibration = fit_calibration(given, &system, held, 1);
        if (calibration) attach_calibration(model, calibration);
        else note("%s is not calibrated: %s", strategy->name, last_error.message);
        spkv_calibration_free(calibration);
        verifier_close(&system);
    }
}

int run_train(const arguments *given) {
    const spkv_strategy *strategy = find_strategy(required_option(given, STRATEGY));
    required_option(given, OUT);
    training work = {0};
    spkv_options *options = options_from(given);
    check(spkv_options_set_number(options, "threads", given->threads, &last_error));
    check(spkv_trainer_create(strategy, options, &work.trainer, &last_error));
    spkv_options_free(options);
    clip_list list = list_read(given->operands[0]);
    list_check_audio(&list, given->threads);
    speaker_set all = speakers_of(&list),
                held = hold_out(&all, !option(given, UNCALIBRATED), &work);
    run_job(&(job){"reading clips", work.count, read_clip, add_clip, &work}, given->threads);
    spkv_model *model;
    check(spkv_trainer_finish(work.trainer, show_training, NULL, &model, &last_error));
    spkv_trainer_free(work.trainer);
    if (held.count) calibrate_all(given, strategy->model, &held, &model);
    else if (!option(given, UNCALIBRATED))
        note("too few speakers to hold some out, so results will be undecided until 'spkv "
             "calibrate' is run");
    save_model(model, option(given, OUT));
    spkv_model_free(model);
    free(work.clips);
    speakers_free(&held);
    speakers_free(&all);
    list_free(&list);
    return 0;
}

int run_calibrate(const arguments *given) {
    const char *out = option(given, OUT);
    if (!out == !option(given, STORE)) fail("calibrate needs either --out or --store");
    spkv_store *store = out ? NULL : open_store(given, SPKV_STORE_EXISTING);
    verifier system = store ? verifier_of_store(given, store)
                            : verifier_open(given, option(given, STRATEGY), NULL);
    size_t count = given->operand_count;
    clip_list *lists = allocate(count, sizeof *lists);
    speaker_set *sets = allocate(count, sizeof *sets);
    for (size_t i = 0; i < count; i++) {
        lists[i] = list_read(given->operands[i]);
        list_check_audio(&lists[i], given->threads);
        sets[i] = speakers_of(&lists[i]);
    }
    spkv_calibration *calibration = fit_calibration(given, &system, sets, count);
    if (!calibration) fail("%s; add speakers, with two clips or more each", last_error.message);
    spkv_calibration_info info = {.size = sizeof info};
    check(spkv_calibration_describe(calibration, &info, &last_error));
    attach_calibration(&system.model, calibration);
    if (store) check(spkv_store_put_calibration(store, calibration, &last_error));
    else save_model(system.model, out);
    note("%s is calibrated for false-accept rates down to %.2g", info.strategy,
         info.strictest_rate);
    for (size_t i = 0; i < count; i++) {
        speakers_free(&sets[i]);
        list_free(&lists[i]);
    }
    free(sets);
    free(lists);
    spkv_calibration_free(calibration);
    spkv_store_free(store);
    verifier_close(&system);
    return 0;
}
