/* Prints 13 cepstra for each frame of speech.  usage: features AUDIO */
#include "common.h"

enum { CEPSTRA = 13 };

int main(int count, char **paths) {
    if (count != 2) stop("usage: features AUDIO");
    recording audio = read_recording(paths[1]);
    spkv_options *options;
    spkv_extractor *extractor;
    check(spkv_options_create(&options, &error));
    check(spkv_options_set_number(options, "cepstra", CEPSTRA, &error));
    check(spkv_extractor_create(NULL, options, &audio.format, &extractor, &error));

    uint64_t capacity =
        spkv_extractor_capacity(extractor, audio.count) + spkv_extractor_capacity(extractor, 0);
    float *rows = calloc((size_t)capacity, sizeof(float) * CEPSTRA),
          *speech = calloc((size_t)capacity, sizeof(float));
    uint64_t fed, last;
    check(spkv_extractor_feed(extractor, audio.samples, audio.count, rows, speech, capacity, &fed,
                              &error));
    check(spkv_extractor_finish(extractor, rows + fed * CEPSTRA, speech + fed, capacity - fed,
                                &last, &error));
    for (uint64_t t = 0; t < fed + last; t++)
        for (int i = 0; speech[t] >= 0.5F && i < CEPSTRA; i++)
            printf("%.3f%c", rows[t * CEPSTRA + i], i + 1 < CEPSTRA ? ' ' : '\n');

    free(rows);
    free(speech);
    free(audio.samples);
    spkv_extractor_free(extractor);
    spkv_options_free(options);
    return 0;
}
