/* Lines of NAME=VALUE, given to the extractor and to a strategy that the input's length picks. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = (char *)copy_of(data, size), *rest = text;
    spkv_options *options;
    spkv_options_create(&options, NULL);
    while (rest) {
        char *value = strsep(&rest, "\n"), *name = strsep(&value, "=");
        spkv_options_set_text(options, name, value, &test_error);
    }
    exercise(&(spkv_setup){sizeof(spkv_setup), spkv_strategy_at((uint32_t)(size % 6)), NULL, NULL,
                           options});
    spkv_extractor *extractor;
    spkv_audio_format format = {sizeof format, size % 2 ? 8000 : 44100, 1, SPKV_F32};
    if (spkv_extractor_create(NULL, options, &format, &extractor, &test_error) == SPKV_OK) {
        static float rows[256 * 128];
        uint64_t count;
        OK(spkv_extractor_feed, extractor, speech(READER, 0).samples, 16000, rows, NULL, 256,
           &count);
        for (size_t i = 0; i < count * spkv_extractor_dimension(extractor); i++)
            if (!isfinite(rows[i])) abort();
        spkv_extractor_free(extractor);
    }
    spkv_options_free(options);
    free(text);
    return 0;
}
