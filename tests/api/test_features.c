/* The extractor against its equations, written out directly in double precision. */
#include "support.h"

typedef struct {
    uint32_t rate;
    const char *kind;
    int filters, bands, cepstra;
    double low, high, frame_ms, cosine;
} recipe;

typedef struct {
    float *rows, *speech;
    size_t count;
    uint32_t dimension;
} features;

static features extract(const char *settings, spkv_audio_format format, const void *samples,
                        size_t count, size_t chunk) {
    spkv_extractor *extractor;
    OK(spkv_extractor_create, NULL, options_of(settings), &format, &extractor);
    uint64_t capacity = 2 * spkv_extractor_capacity(extractor, count), rows;
    uint32_t dimension = spkv_extractor_dimension(extractor);
    features out = {scratch((size_t)capacity * dimension, sizeof(float)),
                    scratch((size_t)capacity, sizeof(float)), 0, dimension};
    size_t stride = format.channels * (format.encoding == SPKV_F32   ? 4U
                                       : format.encoding == SPKV_S16 ? 2U
                                                                     : 1U);
    for (size_t done = 0; done < count; done += chunk, out.count += (size_t)rows)
        OK(spkv_extractor_feed, extractor, (const char *)samples + done * stride,
           count - done < chunk ? count - done : chunk, out.rows + out.count * dimension,
           out.speech + out.count, capacity - out.count, &rows);
    OK(spkv_extractor_finish, extractor, out.rows + out.count * dimension, out.speech + out.count,
       capacity - out.count, &rows);
    out.count += (size_t)rows;
    spkv_extractor_free(extractor);
    return out;
}

static features extract_sound(const char *settings, sound clip) {
    return extract(settings, format_of(clip), clip.samples, clip.count, clip.count);
}

static double mel(double hertz) { return 2595 * log10(1 + hertz / 700); }
static double hertz_of(double mels) { return 700 * (pow(10, mels / 2595) - 1); }

/* Pre-emphasised, for bins 0 to size / 2. */
static double *power_spectrum(const recipe *how, const float *frame, int length, int size) {
    double mean = 0, energy = 0, *power = scratch((size_t)size, sizeof *power),
           *x = scratch((size_t)length, sizeof *x);
    for (int n = 0; n < length; n++) mean += frame[n] / (double)length;
    for (int n = 0; n < length; n++) {
        double weight = 1 - how->cosine - how->cosine * cos(2 * M_PI * (n + 0.5) / length);
        x[n] = (frame[n] - mean) * weight;
        energy += weight * weight;
    }
    for (int k = 0; k <= size / 2 && k * (double)how->rate / size < how->high + 50; k++) {
        double re = 0, im = 0, angle = M_PI * k * how->rate / size / how->high;
        for (int n = 0; n < length; n++) {
            re += x[n] * cos(2 * M_PI * k * n / size);
            im += x[n] * sin(2 * M_PI * k * n / size);
        }
        power[k] = 2 * (re * re + im * im) / (size * energy) *
                   (pow(1 - 0.97 * cos(angle), 2) + pow(0.97 * sin(angle), 2));
    }
    return power;
}

static void mel_cepstra(const recipe *how, const double *power, int size, double *out) {
    double energies[128], mean = 0, step = (mel(how->high) - mel(how->low)) / (how->filters + 1);
    for (int f = 0; f < how->filters; f++) {
        double left = hertz_of(mel(how->low) + f * step),
               peak = hertz_of(mel(how->low) + (f + 1) * step);
        double right = hertz_of(mel(how->low) + (f + 2) * step), slice = (right - left) / 20000;
        energies[f] = 0;
        for (int i = 0; i < 20000; i++) {
            double hertz = left + (i + 0.5) * slice,
                   height = fmin((hertz - left) / (peak - left), (right - hertz) / (right - peak));
            energies[f] +=
                height * power[lround(hertz * size / how->rate)] * slice * size / how->rate;
        }
        mean += energies[f] / how->filters;
    }
    for (int f = 0; f < how->filters; f++) out[f] = energies[f] = log(energies[f] + 1e-6 * mean);
    int width = how->filters / how->bands;
    for (int i = 0; strcmp(how->kind, "mfcc") == 0 && i < how->bands * how->cepstra; i++) {
        out[i] = 0;
        for (int n = 1; n <= width; n++)
            out[i] += sqrt(2.0 / width) * energies[i / how->cepstra * width + n - 1] *
                      cos((n - 0.5) * (i % how->cepstra + 1) * M_PI / width);
    }
}

/* Solves the normal equations by elimination, and takes the cepstrum from the model's log spectrum.
 */
static void lpc_cepstra(const recipe *how, const double *power, int size, double *out) {
    enum { POINTS = 4096 };
    int order = how->cepstra;
    double lags[33] = {0}, system[32][33], bin = (double)how->rate / size;
    for (int lag = 0; lag <= order; lag++)
        for (int k = 0; k <= size / 2; k++)
            lags[lag] += power[k] * cos(M_PI * lag * k * bin / how->high) *
                         fmax(fmin(k + 0.5, how->high / bin) - fmax(k - 0.5, 0), 0);
    for (int i = 0; i < order; i++)
        for (int j = 0; j <= order; j++)
            system[i][j] = j == order ? lags[i + 1] : lags[abs(i - j)] * (i == j ? 1.0001 : 1);
    for (int p = 0; p < order; p++)
        for (int i = 0; i < order; i++)
            for (int j = order; i != p && j >= p; j--)
                system[i][j] -= system[i][p] / system[p][p] * system[p][j];
    out[0] = log(lags[0]);
    for (int n = 1; n <= order; n++) out[n] = 0;
    for (int point = 0; point < POINTS; point++) {
        double angle = M_PI * (point + 0.5) / POINTS, re = 1, im = 0;
        for (int i = 0; i < order; i++) {
            re -= system[i][order] / system[i][i] * cos((i + 1) * angle);
            im += system[i][order] / system[i][i] * sin((i + 1) * angle);
        }
        for (int n = 1; n <= order; n++) out[n] -= log(re * re + im * im) * cos(n * angle) / POINTS;
    }
}

static void rows_follow_the_equations(void **state) {
    (void)state;
    static const struct {
        recipe how;
        int transform;
    } cases[] = {{{8000, "mfcc", 33, 1, 18, 64, 3800, 25, 0.46}, 256},
                 {{8000, "mfcc", 33, 3, 6, 64, 4000, 25, 0.46}, 256},
                 {{22050, "mfcc", 40, 4, 3, 100, 7000, 30, 0.46}, 768},
                 {{16000, "log-mel", 64, 1, 18, 40, 7600, 25, 0.5}, 512},
                 {{44100, "log-mel", 48, 1, 18, 40, 7600, 25, 0.46}, 1280},
                 {{16000, "lpcc", 33, 1, 19, 64, 5512.5, 20, 0.46}, 512}};
    for (size_t c = 0; c < 2 * COUNT_OF(cases); c++) {
        const recipe *how = &cases[c / 2].how;
        char settings[256];
        snprintf(settings, sizeof settings,
                 "features=%s filters=%d bands=%d cepstra=%d low-hz=%g high-hz=%g frame-ms=%g "
                 "frame-window=%s kernels=%s",
                 how->kind, how->filters, how->bands, how->cepstra, how->low, how->high,
                 how->frame_ms, how->cosine == 0.5 ? "hann" : "hamming",
                 c % 2 ? "portable" : "auto");
        sound clip = resampled(speech(CARD_PLAYER, 4), how->rate);
        features found = extract_sound(settings, clip);
        size_t length = (size_t)lround(how->rate * how->frame_ms / 1000), frames = 0;
        while ((size_t)lround((double)frames * how->rate / 100) + length <= clip.count) frames++;
        assert_int_equal(found.count, frames);
        for (size_t t = frames % 21 ? frames % 21 - 1 : 20; t < frames; t += 21) {
            double expected[128] = {0};
            int size = cases[c / 2].transform;
            const double *power = power_spectrum(
                how, clip.samples + lround((double)t * how->rate / 100), (int)length, size);
            (strcmp(how->kind, "lpcc") == 0 ? lpc_cepstra : mel_cepstra)(how, power, size,
                                                                         expected);
            for (uint32_t d = 0; d < found.dimension; d++)
                assert_close(found.rows[t * found.dimension + d], expected[d], 2e-3);
        }
    }
}

static void assert_identical(features a, features b) {
    assert_true(a.count > 0);
    assert_int_equal(a.count, b.count);
    assert_memory_equal(a.rows, b.rows, sizeof(float) * a.count * a.dimension);
    assert_memory_equal(a.speech, b.speech, sizeof(float) * a.count);
}

static void chunks_change_nothing(void **state) {
    (void)state;
    uint64_t seed = 7;
    sound clip = speech(READER, 1);
    for (int round = 0; round < 12; round++) {
        spkv_audio_format format = {sizeof format, (uint32_t)uniform(&seed, 8000, 50000),
                                    1 + (uint32_t)round % 3, SPKV_F32};
        size_t count = clip.count / format.channels, chunk = (size_t)exp(uniform(&seed, 0, 9));
        assert_identical(extract("", format, clip.samples, count, chunk),
                         extract("", format, clip.samples, count, count));
    }
}

/* The reconstruction levels of ITU-T G.711, built up segment by segment. */
static float g711_level(int code, bool alaw) {
    int step = (alaw ? code ^ 0x55 : ~code) & 0x7f, level = alaw ? 8 : 0;
    for (int i = 1; i <= step; i++) {
        int before = (i - 1) / 16, after = i / 16;
        level += alaw ? (4 << (before ? before : 1)) + (4 << (after ? after : 1))
                      : (4 << before) + (4 << after);
    }
    return (float)(code & 0x80 ? level : -level) / 32768;
}

static void encodings_decode_exactly(void **state) {
    (void)state;
    assert_close(g711_level(0x80, false), 32124.0 / 32768, 0);
    assert_close(g711_level(0xaa, true), 32256.0 / 32768, 0);
    uint64_t seed = 3;
    sound clip = silence(1);
    uint8_t *codes = scratch(clip.count, 1);
    int16_t *words = scratch(clip.count, sizeof *words);
    for (int32_t encoding = SPKV_S16; encoding <= SPKV_ALAW;
         encoding += encoding == SPKV_S16 ? 2 : 1) {
        for (size_t i = 0; i < clip.count; i++) {
            codes[i] = (uint8_t)uniform(&seed, 0, 256);
            words[i] = (int16_t)uniform(&seed, -32768, 32768);
            clip.samples[i] = encoding == SPKV_S16 ? (float)words[i] / 32768
                                                   : g711_level(codes[i], encoding == SPKV_ALAW);
        }
        spkv_audio_format format = {sizeof format, clip.rate, 1, encoding};
        assert_identical(extract("features=mel", format,
                                 encoding == SPKV_S16 ? (void *)words : codes, clip.count, 999),
                         extract_sound("features=mel", clip));
    }
}

static void speech_is_found_where_it_is(void **state) {
    (void)state;
    sound clip = with_hiss(joined(joined(silence(2), speech(READER, 1)), silence(2)), 0.005F, 1);
    features found = extract_sound("", clip);
    size_t inside = 0;
    for (size_t t = 0; t < found.count; t++) {
        if (t < 190 || t > found.count - 190) assert_true(found.speech[t] < 0.5);
        inside += found.speech[t] >= 0.5;
    }
    assert_in_range(inside, 220, 300);
}

static void bad_settings_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"filter=3", "unknown option 'filter'"},
                                           {"filters=1000", "'filters'"},
                                           {"filters=2.5", "whole"},
                                           {"bands=4", "must divide"},
                                           {"bands=3", "'cepstra'"},
                                           {"features=plp", "mfcc|lpcc"},
                                           {"low-hz=1,5", "'low-hz'"},
                                           {"low-hz=3790", "'high-hz'"},
                                           {"preemphasis=nan", "'preemphasis'"}};
    spkv_audio_format format = format_of(silence(0));
    spkv_extractor *extractor;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        EXPECT(SPKV_ERROR_OPTION, spkv_extractor_create, NULL, options_of(cases[i][0]), &format,
               &extractor);
        assert_message(cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_follow_the_equations), cmocka_unit_test(chunks_change_nothing),
        cmocka_unit_test(encodings_decode_exactly), cmocka_unit_test(speech_is_found_where_it_is),
        cmocka_unit_test(bad_settings_are_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
