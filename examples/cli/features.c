/* features. */
#include <stdlib.h>

#include "audio.h"
#include "commands.h"

static void print_row(const float *values, uint32_t count, bool json) {
    for (uint32_t i = 0; i < count; i++)
        printf("%s%.7g", !i ? json ? "[" : "" : json ? "," : "\t", values[i]);
    fputs(json ? "]" : "\n", stdout);
}

static int print_embedding(const arguments *given) {
    verifier system = verifier_open(given, option(given, STRATEGY), NULL);
    spkv_session *session = hear_file(&system.setup, given->operands[0]);
    float embedding[512];
    uint32_t count;
    check_for(given->operands[0],
              spkv_session_embedding(session, embedding, COUNT_OF(embedding), &count, &last_error));
    print_row(embedding, count, given->json);
    if (given->json) putchar('\n');
    spkv_session_free(session);
    verifier_close(&system);
    return 0;
}

static spkv_extractor *open_extractor(const arguments *given, const spkv_audio_format *format) {
    spkv_model *model = NULL;
    if (option(given, MODEL))
        check(spkv_model_from_file(option(given, MODEL), &model, &last_error));
    else if (option(given, STRATEGY))
        check(
            spkv_model_builtin(find_strategy(option(given, STRATEGY))->model, &model, &last_error));
    spkv_options *options = options_from(given);
    spkv_extractor *extractor;
    check(spkv_extractor_create(model, options, format, &extractor, &last_error));
    spkv_options_free(options);
    spkv_model_free(model);
    return extractor;
}

int run_features(const arguments *given) {
    if (option(given, EMBEDDING)) return print_embedding(given);
    audio_reader reader;
    audio_open(&reader, given->operands[0]);
    spkv_extractor *extractor = open_extractor(given, &reader.format);
    uint32_t dimension = spkv_extractor_dimension(extractor);
    for (size_t count = 1; count;) {
        count = audio_read(&reader);
        uint64_t capacity = spkv_extractor_capacity(extractor, count), rows;
        float *features = allocate((size_t)capacity * (dimension + 1), sizeof *features),
              *speech = features + capacity * dimension;
        check_for(reader.from.name,
                  count ? spkv_extractor_feed(extractor, reader.block, count, features, speech,
                                              capacity, &rows, &last_error)
                        : spkv_extractor_finish(extractor, features, speech, capacity, &rows,
                                                &last_error));
        for (uint64_t t = 0; t < rows; t++) {
            if (given->json) printf("{\"speech\":%.3f,\"features\":", speech[t]);
            print_row(features + t * dimension, dimension, given->json);
            if (given->json) puts("}");
        }
        free(features);
    }
    spkv_extractor_free(extractor);
    audio_close(&reader);
    return 0;
}
