#include "support.h"

#include <dirent.h>
#include <unistd.h>

#ifdef _WIN32
#define mkdtemp(path) (_mktemp(path) && mkdir(path) == 0 ? (path) : NULL)
#define TEMPORARY_VARIABLE "TEMP"
#else
#define TEMPORARY_VARIABLE "TMPDIR"
#endif

#define SPEECH_FOLDER "/usr/share/pocketsphinx/test/data"

enum { MOST_KEPT = 1 << 16, WAV_HEADER = 44 };

_Thread_local spkv_error test_error = {.size = sizeof test_error};

void check_status(spkv_status status, spkv_status expected, const char *file, int line) {
    if (status == expected) return;
    print_error("got '%s', not '%s': %s\n", spkv_status_name(status), spkv_status_name(expected),
                status ? test_error.message : "");
    _fail(file, line);
}

void check_close(double value, double expected, double tolerance, const char *file, int line) {
    if (fabs(value - expected) <= tolerance) return;
    print_error("%.9g is not within %.3g of %.9g\n", value, tolerance, expected);
    _fail(file, line);
}

/* Still reachable at exit, so that the leak checker is left to watch the library. */
static void *keep(void *pointer) {
    static void *volatile kept[MOST_KEPT];
    static size_t count;
    if (!pointer || count == MOST_KEPT) abort();
    return kept[count++] = pointer;
}

void *scratch(size_t count, size_t size) {
    size_t bytes = (count * size + 64) / 64 * 64;
    return memset(keep(aligned_alloc(64, bytes)), 0, bytes);
}

size_t read_whole(const char *path, unsigned char **data) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        print_error("cannot open %s\n", path);
        abort();
    }
    fseek(file, 0, SEEK_END);
    size_t size = (size_t)ftell(file);
    rewind(file);
    *data = scratch(size, 1);
    assert_int_equal(fread(*data, 1, size, file), size);
    fclose(file);
    return size;
}

/* The clips are all plain 16-bit files, so the tests run where there is no decoder. */
static sound read_pcm(const char *path, size_t header) {
    unsigned char *data;
    size_t count = (read_whole(path, &data) - header) / 2;
    if (header) assert_memory_equal(data + header - 8, "data", 4);
    float *samples = scratch(count, sizeof *samples);
    for (size_t i = 0; i < count; i++) samples[i] = (float)((int16_t *)(data + header))[i] / 32768;
    return (sound){samples, count, 16000};
}

sound speech(int speaker, int clip) {
    static sound clips[2][CLIPS_EACH];
    static const int reader_clips[] = {870, 880, 890, 920, 930}, card_clips[] = {2, 3, 4, 5, 1};
    if (clips[speaker][clip].samples) return clips[speaker][clip];
    char path[256];
    if (speaker == READER)
        snprintf(path, sizeof path,
                 SPEECH_FOLDER "/librivox/sense_and_sensibility_01_austen_64kb-0%d.wav",
                 reader_clips[clip]);
    else snprintf(path, sizeof path, SPEECH_FOLDER "/cards/00%d.wav", card_clips[clip]);
    return clips[speaker][clip] = read_pcm(path, WAV_HEADER);
}

sound distant_stranger(void) { return read_pcm(SPEECH_FOLDER "/numbers.raw", 0); }

sound silence(double seconds) {
    size_t count = (size_t)lround(seconds * 16000);
    return (sound){scratch(count, sizeof(float)), count, 16000};
}

sound joined(sound first, sound second) {
    sound both = {scratch(first.count + second.count, sizeof(float)), first.count + second.count,
                  first.rate};
    memcpy(both.samples, first.samples, sizeof(float) * first.count);
    memcpy(both.samples + first.count, second.samples, sizeof(float) * second.count);
    return both;
}

sound scaled(sound clip, float gain, float offset) {
    sound copy = joined(clip, silence(0));
    for (size_t i = 0; i < copy.count; i++) copy.samples[i] = copy.samples[i] * gain + offset;
    return copy;
}

double uniform(uint64_t *seed, double low, double high) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * (double)(*seed >> 11) / 9007199254740992.0;
}

sound with_hiss(sound clip, float level, uint64_t seed) {
    sound copy = scaled(clip, 1, 0);
    for (size_t i = 0; i < copy.count; i++)
        copy.samples[i] += (float)(uniform(&seed, -level, level) + uniform(&seed, -level, level));
    return copy;
}

sound resampled(sound clip, uint32_t rate) {
    enum { ZEROS = 48, STEPS = 256 };
    static float kernel[ZEROS * STEPS + 2] = {1};
    for (int i = kernel[1] ? ZEROS * STEPS : 1; i < ZEROS * STEPS; i++)
        kernel[i] = (float)(sin(M_PI * i / STEPS) / (M_PI * i / STEPS) *
                            pow(cos(M_PI * i / (2 * ZEROS * STEPS)), 2));
    size_t count = (size_t)((uint64_t)clip.count * rate / clip.rate);
    sound out = {scratch(count, sizeof(float)), count, rate};
    double step = (double)clip.rate / rate, band = 0.99 / fmax(step, 1);
    for (size_t i = 0; i < count; i++) {
        double centre = (double)i * step, sum = 0;
        for (size_t n = (size_t)fmax(ceil(centre - ZEROS / band), 0);
             n < clip.count && (double)n < centre + ZEROS / band; n++) {
            double place = fabs((double)n - centre) * band * STEPS;
            int k = (int)place;
            sum += clip.samples[n] * (kernel[k] + (place - k) * (kernel[k + 1] - kernel[k]));
        }
        out.samples[i] = (float)(sum * band);
    }
    return out;
}

static char folder[256];

static void remove_folder(void) {
    DIR *entries = opendir(folder);
    for (struct dirent *entry; entries && (entry = readdir(entries));)
        unlink(temporary_path(entry->d_name));
    if (entries) closedir(entries);
    rmdir(folder);
}

const char *temporary_path(const char *name) {
    if (!*folder) {
        snprintf(folder, sizeof folder, "%s/spkv-test-XXXXXX",
                 getenv(TEMPORARY_VARIABLE) ? getenv(TEMPORARY_VARIABLE) : "/tmp");
        assert_non_null(mkdtemp(folder));
        atexit(remove_folder);
    }
    char *path = scratch(512, 1);
    snprintf(path, 512, "%s/%s", folder, name);
    return path;
}

const spkv_options *options_of(const char *settings) {
    spkv_options *options;
    OK(spkv_options_create, &options);
    char name[64], value[64];
    for (int used; sscanf(settings, " %63[^=]=%63s%n", name, value, &used) == 2; settings += used)
        OK(spkv_options_set_text, options, name, value);
    return keep(options);
}

const spkv_setup *setup_of(const spkv_strategy *strategy, const char *settings) {
    spkv_setup *setup = scratch(1, sizeof *setup);
    *setup = (spkv_setup){sizeof *setup, strategy, NULL, NULL, options_of(settings)};
    return setup;
}

spkv_audio_format format_of(sound clip) {
    return (spkv_audio_format){sizeof(spkv_audio_format), clip.rate, 1, SPKV_F32};
}

spkv_session *hear(const spkv_setup *setup, sound clip) {
    spkv_session *session;
    spkv_audio_format format = format_of(clip);
    OK(spkv_session_create, setup, &format, &session);
    OK(spkv_session_feed, session, clip.samples, clip.count);
    OK(spkv_session_finish, session);
    return session;
}

spkv_voiceprint *enroll_speaker(const spkv_setup *setup, int speaker) {
    spkv_enrollment *enrollment;
    spkv_voiceprint *voiceprint;
    spkv_audio_format format = format_of(speech(speaker, 0));
    OK(spkv_enrollment_create, setup, &format, &enrollment);
    for (int clip = 0; clip < 3; clip++) {
        OK(spkv_enrollment_feed, enrollment, speech(speaker, clip).samples,
           speech(speaker, clip).count);
        OK(spkv_enrollment_end_take, enrollment);
    }
    OK(spkv_enrollment_finish, enrollment, &voiceprint);
    spkv_enrollment_free(enrollment);
    return voiceprint;
}

spkv_result verify_sound(const spkv_setup *setup, const spkv_voiceprint *voiceprint, sound clip) {
    spkv_result result = {.size = sizeof result};
    spkv_session *session = hear(setup, clip);
    OK(spkv_session_verify, session, voiceprint, &result);
    spkv_session_free(session);
    return result;
}

spkv_result *verify_packets(const spkv_setup *setup, const spkv_voiceprint *voiceprint, sound clip,
                            size_t *count) {
    spkv_session *session;
    spkv_audio_format format = format_of(clip);
    *count = clip.count / PACKET + 1;
    spkv_result *results = scratch(*count, sizeof *results);
    OK(spkv_session_create, setup, &format, &session);
    for (size_t i = 0; i < *count; i++) {
        results[i].size = sizeof *results;
        OK(spkv_session_feed, session, clip.samples + PACKET * i,
           i + 1 < *count ? PACKET : clip.count % PACKET);
        if (i + 1 == *count) OK(spkv_session_finish, session);
        OK(spkv_session_verify, session, voiceprint, &results[i]);
    }
    spkv_session_free(session);
    return results;
}

saved keep_bytes(spkv_bytes *bytes) {
    size_t size = (size_t)spkv_bytes_size(bytes);
    saved copy = {memcpy(scratch(size, 1), spkv_bytes_data(bytes), size), size};
    spkv_bytes_free(bytes);
    return copy;
}

saved saved_voiceprint(const spkv_voiceprint *voiceprint) {
    spkv_bytes *bytes;
    OK(spkv_voiceprint_to_bytes, voiceprint, &bytes);
    return keep_bytes(bytes);
}

void assert_same_voiceprint(const spkv_voiceprint *a, const spkv_voiceprint *b) {
    saved first = saved_voiceprint(a), second = saved_voiceprint(b);
    assert_int_equal(first.size, second.size);
    assert_memory_equal(first.data, second.data, first.size);
}
