#include "sounds.h"

#include <stdlib.h>

#include "list.h"

spkv_sound *sound_of(const clip *read) {
    spkv_sound *sound;
    check_for(read->name,
              spkv_sound_create(&read->format, read->samples, read->count, &sound, &last_error));
    return sound;
}

void bank_load(sound_bank *bank, const char *path) {
    clip_list files = list_read_sounds(path);
    for (size_t i = 0; i < files.count; i++) {
        clip read = clip_read(files.entries[i].path);
        spkv_sound *sound = sound_of(&read);
        bool silent = true;
        for (size_t n = 0; n < read.count; n++) silent &= spkv_sound_samples(sound)[n] == 0;
        if (silent) fail("%s is silent", read.name);
        *APPEND(bank->sounds, bank->count) = sound;
        free(read.samples);
    }
    list_free(&files);
}

void bank_free(sound_bank *bank) {
    for (size_t i = 0; i < bank->count; i++) spkv_sound_free(bank->sounds[i]);
    free(bank->sounds);
}

const spkv_sound *bank_pick(const sound_bank *bank, uint64_t index) {
    return bank->sounds[index % bank->count];
}
