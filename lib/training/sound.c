#include "training/sound.h"

#include <kiss_fftr.h>
#include <math.h>

#include "base/random.h"
#include "frontend/pcm.h"

enum { MAX_SOUND_SAMPLES = 1 << 28, SNR_TOP_HZ = 4000, LEAST_BLOCK = 2048, FRAMES_A_SECOND = 32 };

spkv_sound *spkv_sound_make(uint32_t rate, size_t count) {
    spkv_sound *sound = spkv_alloc(1, ALIGNMENT + sizeof(float) * count);
    if (sound) *sound = (spkv_sound){rate, count, (float *)((char *)sound + ALIGNMENT)};
    return sound;
}

spkv_status spkv_sound_create(const spkv_audio_format *format, const void *samples, uint64_t count,
                              spkv_sound **sound, spkv_error *error) {
    REQUIRE_OUTPUT(sound);
    TRY(spkv_pcm_check_format(format, error));
    if (count > MAX_SOUND_SAMPLES)
        return FAIL(error, SPKV_ERROR_LIMIT, "a sound has at most %d samples", MAX_SOUND_SAMPLES);
    pcm_decoder decoder;
    spkv_status status = spkv_pcm_init(&decoder, format)
                             ? spkv_pcm_check(&decoder, samples, count, 0, error)
                             : FAIL_MEMORY(error);
    if (status == SPKV_OK) *sound = spkv_sound_make(format->rate, (size_t)count);
    if (*sound) spkv_pcm_decode(&decoder, samples, (size_t)count, (*sound)->samples);
    spkv_pcm_free(&decoder);
    return status == SPKV_OK && !*sound ? FAIL_MEMORY(error) : status;
}

const float *spkv_sound_samples(const spkv_sound *sound) { return sound ? sound->samples : NULL; }

void spkv_sound_free(spkv_sound *sound) { spkv_free(sound); }

spkv_sound *spkv_sound_middle(const spkv_sound *sound, double seconds) {
    size_t count = (size_t)fmin((double)sound->count, seconds * sound->rate);
    spkv_sound *part = spkv_sound_make(sound->rate, count);
    if (part)
        memcpy(part->samples, sound->samples + (sound->count - count) / 2, sizeof(float) * count);
    return part;
}

spkv_sound *spkv_sound_hiss(uint32_t rate, double seconds, float smoothing, uint64_t seed) {
    spkv_sound *hiss = spkv_sound_make(rate, (size_t)(seconds * rate));
    for (size_t i = 1; hiss && i < hiss->count; i++)
        hiss->samples[i] =
            smoothing * hiss->samples[i - 1] + (float)random_between(&seed, -0.01, 0.01);
    return hiss;
}

static float peak_of(const spkv_sound *sound) {
    enum { LANES = 16 };
    float peaks[LANES] = {1e-20F};
    size_t i = 0;
    for (; i + LANES <= sound->count; i += LANES)
        for (int j = 0; j < LANES; j++) peaks[j] = MAX(peaks[j], fabsf(sound->samples[i + j]));
    for (; i < sound->count; i++) peaks[0] = MAX(peaks[0], fabsf(sound->samples[i]));
    for (int j = 1; j < LANES; j++) peaks[0] = MAX(peaks[0], peaks[j]);
    return peaks[0];
}

void spkv_sound_set_peak(spkv_sound *sound, float peak) {
    float gain = peak / peak_of(sound);
    for (size_t i = 0; i < sound->count; i++) sound->samples[i] *= gain;
}

/* A real transform, with room for one signal and its bins. */
typedef struct {
    size_t size;
    kiss_fftr_cfg forward, back;
    float *signal; /* one allocation, with the rest */
    kiss_fft_cpx *bins;
} transform;

/* Of at least `size` points. `signal` is NULL if memory is short. */
static transform transform_of(size_t size) {
    transform fft = {.size = (size_t)kiss_fftr_next_fast_size_real((int)MAX(size, 16U))};
    size_t plan = 0, arrays = ROUND_UP(sizeof(float) * (2 * fft.size + 2), ALIGNMENT);
    kiss_fftr_alloc((int)fft.size, 0, NULL, &plan);
    size_t room = ROUND_UP(plan, ALIGNMENT);
    char *memory = spkv_alloc(1, arrays + 2 * room);
    if (!memory) return fft;
    fft.signal = (float *)memory;
    fft.bins = (kiss_fft_cpx *)(fft.signal + fft.size);
    fft.forward = kiss_fftr_alloc((int)fft.size, 0, memory + arrays, &plan);
    fft.back = kiss_fftr_alloc((int)fft.size, 1, memory + arrays + room, &plan);
    return fft;
}

/* Of `count` samples and then zeros. */
static void analyse(transform *fft, const float *samples, size_t count) {
    memcpy(fft->signal, samples, sizeof(float) * count);
    memset(fft->signal + count, 0, sizeof(float) * (fft->size - count));
    kiss_fftr(fft->forward, fft->signal, fft->bins);
}

static float power_of(kiss_fft_cpx bin) { return bin.r * bin.r + bin.i * bin.i; }

static kiss_fft_cpx scaled(kiss_fft_cpx bin, float gain) {
    return (kiss_fft_cpx){bin.r * gain, bin.i * gain};
}

/* `count` samples at `rate`, at any level, of the sound from `first` on and round and round. At
 * another rate its bins are reread as another transform's, which lie at the same hertz to within a
 * few percent. No noise or room minds that. */
static spkv_sound *stretch_of(const spkv_sound *sound, size_t first, uint32_t rate, size_t count) {
    size_t own_count = MAX((size_t)((uint64_t)count * sound->rate / rate), MIN(count, 1U));
    spkv_sound *own = spkv_sound_make(sound->rate, own_count);
    for (size_t i = 0, part; own && i < own_count; i += part, first = 0) {
        part = MIN(own_count - i, sound->count - first);
        memcpy(own->samples + i, sound->samples + first, sizeof(float) * part);
    }
    if (!own || rate == sound->rate) return own;
    transform from = transform_of(own_count + 1);
    transform to = transform_of((size_t)((uint64_t)from.size * rate / sound->rate) + 1);
    spkv_sound *moved = from.signal && to.signal ? spkv_sound_make(rate, count) : NULL;
    if (moved) {
        analyse(&from, own->samples, own_count);
        for (size_t k = 0; k <= MIN(from.size, to.size) / 2; k++)
            to.bins[k] = scaled(from.bins[k], 1 / (float)from.size);
        kiss_fftri(to.back, to.bins, to.signal);
        memcpy(moved->samples, to.signal, sizeof(float) * MIN(count, to.size));
    }
    spkv_free(from.signal);
    spkv_free(to.signal);
    spkv_sound_free(own);
    return moved;
}

/* By overlap-add. The response can be NULL, for want of memory, and is freed. */
static bool convolve(spkv_sound *sound, spkv_sound *response) {
    if (!response) return false;
    size_t taps = response->count;
    transform fft = transform_of(MIN(MAX(2 * taps, (size_t)LEAST_BLOCK), sound->count + taps + 1));
    size_t bins = fft.size / 2 + 1, block = fft.size - taps;
    kiss_fft_cpx *gains = spkv_alloc(bins, sizeof *gains);
    float *out = spkv_alloc(sound->count + fft.size, sizeof *out);
    bool ready = fft.signal && gains && out;
    if (ready) analyse(&fft, response->samples, taps);
    for (size_t k = 0; ready && k < bins; k++) gains[k] = scaled(fft.bins[k], 1 / (float)fft.size);
    for (size_t start = 0; ready && start < sound->count; start += block) {
        analyse(&fft, sound->samples + start, MIN(block, sound->count - start));
        for (size_t k = 0; k < bins; k++) {
            kiss_fft_cpx x = fft.bins[k], h = gains[k];
            fft.bins[k] = (kiss_fft_cpx){x.r * h.r - x.i * h.i, x.r * h.i + x.i * h.r};
        }
        kiss_fftri(fft.back, fft.bins, fft.signal);
        for (size_t i = 0; i < fft.size; i++) out[start + i] += fft.signal[i];
    }
    if (ready) memcpy(sound->samples, out, sizeof(float) * sound->count);
    spkv_free(out);
    spkv_free(gains);
    spkv_free(fft.signal);
    spkv_sound_free(response);
    return ready;
}

spkv_status spkv_sound_convolve(spkv_sound *sound, const spkv_sound *impulse, spkv_error *error) {
    REQUIRE(sound != NULL && impulse != NULL && impulse->count > 0);
    /* What lies beyond the sound's own length cannot reach the result. */
    uint64_t taps = MIN((uint64_t)impulse->count * sound->rate / impulse->rate, sound->count);
    float peak = peak_of(sound);
    if (!convolve(sound, stretch_of(impulse, 0, sound->rate, MAX((size_t)taps, 1U))))
        return FAIL_MEMORY(error);
    spkv_sound_set_peak(sound, MIN(peak, 0.9F));
    return SPKV_OK;
}

static double power_below_4k(transform *fft, const spkv_sound *sound) {
    size_t end = (size_t)((uint64_t)fft->size * SNR_TOP_HZ / sound->rate);
    double power = 1e-30;
    for (size_t start = 0; start < sound->count; start += fft->size) {
        analyse(fft, sound->samples + start, MIN(fft->size, sound->count - start));
        for (size_t k = 1; k <= end; k++) power += power_of(fft->bins[k]);
    }
    return power;
}

spkv_status spkv_sound_add_noise(spkv_sound *sound, const spkv_sound *noise, double snr_db,
                                 uint64_t seed, spkv_error *error) {
    REQUIRE(sound != NULL && noise != NULL && noise->count > 0 && fabs(snr_db) <= 100);
    size_t first = (size_t)(next_random(&seed) % noise->count);
    spkv_sound *added = stretch_of(noise, first, sound->rate, sound->count);
    transform fft = transform_of(LEAST_BLOCK / 2);
    bool ready = added && fft.signal;
    if (ready) {
        double ratio = power_below_4k(&fft, sound) / power_below_4k(&fft, added);
        float gain = (float)sqrt(ratio / pow(10, snr_db / 10));
        for (size_t i = 0; i < sound->count; i++) sound->samples[i] += gain * added->samples[i];
        spkv_sound_set_peak(sound, MIN(peak_of(sound), 0.9F));
    }
    spkv_free(fft.signal);
    spkv_sound_free(added);
    return ready ? SPKV_OK : FAIL_MEMORY(error);
}

/* The response is the gains' inverse transform, centred and under a Hann window. */
bool spkv_sound_filter(spkv_sound *sound, frequency_gain gain, const void *shape) {
    transform fft = transform_of(sound->rate / FRAMES_A_SECOND);
    spkv_sound *response = fft.signal ? spkv_sound_make(sound->rate, fft.size) : NULL;
    for (size_t k = 0; response && k <= fft.size / 2; k++) {
        float hertz = MAX((float)k, 0.1F) * (float)sound->rate / (float)fft.size;
        fft.bins[k].r = gain(shape, hertz) * (k % 2 ? -1.0F : 1.0F) / (float)fft.size;
    }
    if (response) kiss_fftri(fft.back, fft.bins, response->samples);
    for (size_t i = 0; response && i < fft.size; i++)
        response->samples[i] *= 0.5F - 0.5F * cosf(2 * (float)M_PI * (float)i / (float)fft.size);
    spkv_free(fft.signal);
    return convolve(sound, response);
}

bool spkv_sound_suppress(spkv_sound *sound, double depth_db, float least_gain) {
    transform fft = transform_of(sound->rate / FRAMES_A_SECOND);
    size_t hop = fft.size / 2;
    float *window = spkv_alloc(2 * fft.size + sound->count, sizeof *window);
    bool ready = fft.signal && window;
    double energy = 1e-30;
    for (size_t i = 0; i < sound->count; i++) energy += sound->samples[i] * sound->samples[i];
    float threshold = (float)(energy / (double)sound->count * (double)hop / pow(10, depth_db / 10));
    for (size_t i = 0; ready && i < fft.size; i++)
        window[i] = (float)sin(M_PI * ((double)i + 0.5) / (double)fft.size);
    for (size_t start = 0; ready && start < sound->count; start += hop) {
        for (size_t i = 0; i < fft.size; i++)
            fft.signal[i] = start + i < sound->count ? sound->samples[start + i] * window[i] : 0;
        kiss_fftr(fft.forward, fft.signal, fft.bins);
        for (size_t k = 0; k <= hop; k++) {
            float power = power_of(fft.bins[k]);
            fft.bins[k] = scaled(fft.bins[k], MAX(power / (power + threshold), least_gain));
        }
        kiss_fftri(fft.back, fft.bins, fft.signal);
        float *out = window + fft.size + start;
        for (size_t i = 0; i < fft.size; i++) out[i] += fft.signal[i] * window[i] / (float)fft.size;
    }
    if (ready) memcpy(sound->samples, window + fft.size, sizeof(float) * sound->count);
    spkv_free(window);
    spkv_free(fft.signal);
    return ready;
}
