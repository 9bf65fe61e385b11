#include "calibration.h"

#include <stdlib.h>

#include "roster.h"
#include "sounds.h"
#include "workers.h"

typedef struct {
    const char **speakers, **paths;
    uint32_t *populations;
    size_t count;
} labelled_clips;

static void add_clip(labelled_clips *all, const list_entry *entry, uint32_t population) {
    all->speakers = grow(all->speakers, all->count, sizeof *all->speakers);
    all->paths = grow(all->paths, all->count, sizeof *all->paths);
    all->speakers[all->count] = entry->speaker;
    all->paths[all->count] = entry->path;
    *APPEND(all->populations, all->count) = population;
}

static spkv_status read_sound(void *all, uint64_t index, spkv_sound **sound) {
    clip read = clip_read(((const labelled_clips *)all)->paths[index]);
    *sound = sound_of(&read);
    free(read.samples);
    return SPKV_OK;
}

static int32_t show_calibrating(void *unused, double done) {
    (void)unused;
    show_progress("calibrating", done);
    return 0;
}

static sound_bank bank_of(const value_list *paths) {
    sound_bank bank = {0};
    for (size_t i = 0; i < paths->count; i++) bank_load(&bank, paths->values[i]);
    return bank;
}

spkv_calibration *fit_calibration(const arguments *given, const verifier *system,
                                  const speaker_set *sets, size_t set_count) {
    labelled_clips all = {0};
    for (uint32_t s = 0; s < set_count; s++)
        for (size_t i = 0; i < sets[s].count; i++)
            for (size_t c = 0; c < sets[s].speakers[i].count; c++)
                add_clip(&all, sets[s].speakers[i].clips[c], s);
    clip_list cohort = option(given, COHORT) ? list_read(option(given, COHORT)) : (clip_list){0};
    for (size_t i = 0; i < cohort.count; i++) add_clip(&all, &cohort.entries[i], SPKV_COHORT);
    sound_bank noises = bank_of(&given->options[NOISE]);
    sound_bank impulses = bank_of(&given->options[IMPULSE]);
    spkv_protocol protocol = {.size = sizeof protocol,
                              .threads = (uint32_t)given->threads,
                              .clips = all.count,
                              .speakers = all.speakers,
                              .read = read_sound,
                              .populations = all.populations,
                              .progress = show_calibrating,
                              .user_data = &all,
                              .noises = (const spkv_sound *const *)noises.sounds,
                              .impulses = (const spkv_sound *const *)impulses.sounds,
                              .noise_count = (uint32_t)noises.count,
                              .impulse_count = (uint32_t)impulses.count};
    spkv_calibration *calibration;
    was_taken("calibration", spkv_calibrate(&system->setup, &protocol, &calibration, &last_error));
    bank_free(&noises);
    bank_free(&impulses);
    list_free(&cohort);
    free(all.speakers);
    free(all.paths);
    free(all.populations);
    return calibration;
}

void attach_calibration(spkv_model **model, const spkv_calibration *calibration) {
    spkv_model *plain = *model;
    check(spkv_model_with_calibration(plain, calibration, model, &last_error));
    spkv_model_free(plain);
}

void save_model(const spkv_model *model, const char *path) {
    spkv_bytes *bytes;
    check(spkv_model_to_bytes(model, &bytes, &last_error));
    save_file(bytes, path);
}
