#include "degrade.h"

#include <kiss_fftr.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "list.h"

static clip mono_part(const clip *sound, size_t first, size_t count) {
    clip part = {sound->name, sound->format, allocate(count, sizeof(float)), count};
    part.format.channels = 1;
    for (size_t i = 0; i < count; i++)
        part.samples[i] = sound->samples[(first + i) * sound->format.channels];
    return part;
}

void bank_add(sound_bank *bank, clip sound, char *name) {
    sound.name = name;
    *APPEND(bank->clips, bank->count) = sound;
}

void bank_load(sound_bank *bank, const char *path) {
    clip_list files = list_read_sounds(path);
    for (size_t i = 0; i < files.count; i++) {
        clip sound = clip_read(files.entries[i].path);
        bool silent = true;
        for (size_t n = 0; n < sound.count; n++)
            silent &= sound.samples[n * sound.format.channels] == 0;
        if (silent) fail("%s is silent", sound.name);
        bank_add(bank, mono_part(&sound, 0, sound.count), format_text("%s", sound.name));
        free(sound.samples);
    }
    list_free(&files);
}

void bank_free(sound_bank *bank) {
    for (size_t i = 0; i < bank->count; i++) {
        free(bank->clips[i].samples);
        free((void *)bank->clips[i].name);
    }
    free(bank->clips);
}

const clip *bank_pick(const sound_bank *bank, uint64_t index) {
    return bank->count ? &bank->clips[index % bank->count] : NULL;
}

bool is_steady(const clip *noise) {
    size_t block = noise->format.rate / 10;
    double blocks = 0, levels = 0, powers = 0;
    for (size_t first = 0; first + block <= noise->count; first += block, blocks++) {
        double power = 0;
        for (size_t i = first; i < first + block; i++)
            power += noise->samples[i] * noise->samples[i];
        levels += sqrt(power);
        powers += power;
    }
    return levels * levels >= 0.8 * blocks * powers;
}

/* A low-pass filter's response `offset` samples from its centre; `cutoff` is in cycles a sample. */
static double windowed_sinc(double offset, double cutoff, double half_width) {
    double sinc = offset == 0 ? 2 * cutoff : sin(2 * M_PI * cutoff * offset) / (M_PI * offset);
    return fabs(offset) < half_width ? sinc * (0.5 + 0.5 * cos(M_PI * offset / half_width)) : 0;
}

/* `count` samples at `rate` from `first` on. With `loop` the sound repeats, or else it is silent.
 */
static float *samples_at_rate(const clip *sound, uint32_t rate, size_t first, size_t count,
                              bool loop) {
    float *out = allocate(count, sizeof *out);
    if (sound->format.rate == rate) {
        for (size_t i = 0; i < count; i++) out[i] = sound->samples[(first + i) % sound->count];
        return out;
    }
    double step = (double)sound->format.rate / rate, cutoff = 0.48 / fmax(step, 1),
           half_width = 6 / cutoff;
    int64_t length = (int64_t)sound->count;
    for (size_t i = 0; i < count; i++) {
        double position = (double)first + (double)i * step;
        for (int64_t n = (int64_t)ceil(position - half_width); (double)n < position + half_width;
             n++)
            if (loop || (n >= 0 && n < length))
                out[i] += sound->samples[(n % length + length) % length] *
                          (float)windowed_sinc((double)n - position, cutoff, half_width);
    }
    return out;
}

/* By overlap-add. The result keeps the sound's length. */
static void convolve(clip *sound, const float *response, size_t length) {
    size_t size = 1024;
    while (size < 2 * length || (size < 4 * length && size < sound->count + length)) size *= 2;
    kiss_fftr_cfg forward = kiss_fftr_alloc((int)size, 0, NULL, NULL),
                  back = kiss_fftr_alloc((int)size, 1, NULL, NULL);
    if (!forward || !back) fail("out of memory");
    kiss_fft_cpx *gains = allocate(size + 2, sizeof *gains), *bins = gains + size / 2 + 1;
    float *block = allocate(size, sizeof *block), *out = allocate(sound->count + size, sizeof *out);
    for (size_t i = 0; i < length; i++) block[i] = response[i] / (float)size;
    kiss_fftr(forward, block, gains);
    for (size_t start = 0; start < sound->count; start += size - length) {
        memset(block, 0, sizeof *block * size);
        memcpy(block, sound->samples + start,
               sizeof *block * MIN(size - length, sound->count - start));
        kiss_fftr(forward, block, bins);
        for (size_t k = 0; k <= size / 2; k++)
            bins[k] = (kiss_fft_cpx){bins[k].r * gains[k].r - bins[k].i * gains[k].i,
                                     bins[k].r * gains[k].i + bins[k].i * gains[k].r};
        kiss_fftri(back, bins, block);
        for (size_t i = 0; i < size; i++) out[start + i] += block[i];
    }
    free(sound->samples);
    sound->samples = out;
    free(block);
    free(gains);
    kiss_fftr_free(forward);
    kiss_fftr_free(back);
}

static void band_pass(clip *sound, double low_hz, double high_hz) {
    double rate = sound->format.rate, half_width = round(rate / 160);
    size_t length = 2 * (size_t)half_width;
    float *response = allocate(length, sizeof *response);
    for (size_t i = 0; i < length; i++)
        response[i] = (float)(windowed_sinc((double)i - half_width, high_hz / rate, half_width) -
                              windowed_sinc((double)i - half_width, low_hz / rate, half_width));
    convolve(sound, response, length);
    free(response);
}

static double power_below_4k(const clip *sound) {
    clip low = mono_part(sound, 0, sound->count);
    band_pass(&low, 0, 4000);
    double sum = 0, squares = 0, count = (double)MAX(low.count, 1U);
    for (size_t i = 0; i < low.count; i++) {
        sum += low.samples[i];
        squares += (double)low.samples[i] * low.samples[i];
    }
    free(low.samples);
    return fmax(squares / count - sum * sum / count / count, 1e-30);
}

void add_noise(clip *sound, const clip *noise, double snr_db, uint64_t seed) {
    clip added = *sound;
    added.samples = samples_at_rate(noise, sound->format.rate, next_random(&seed) % noise->count,
                                    sound->count, true);
    float gain = (float)sqrt(power_below_4k(sound) / power_below_4k(&added) / pow(10, snr_db / 10));
    for (size_t i = 0; i < sound->count; i++) sound->samples[i] += gain * added.samples[i];
    free(added.samples);
}

static void set_peak(clip *sound, float level) {
    float peak = 1e-20F;
    for (size_t i = 0; i < sound->count; i++) peak = fmaxf(peak, fabsf(sound->samples[i]));
    for (size_t i = 0; i < sound->count; i++) sound->samples[i] *= level / peak;
}

/* A band of 3200 Hz, with the noise of 8-bit mu-law. */
static void by_telephone(clip *sound, double from_hz) {
    band_pass(sound, from_hz, from_hz + 3200);
    set_peak(sound, 0.5F);
    const float steps = 127 / logf(256);
    for (float *x = sound->samples; x < sound->samples + sound->count; x++)
        *x = copysignf((expf(roundf(logf(1 + 255 * fabsf(*x)) * steps) / steps) - 1) / 255, *x);
    band_pass(sound, 0, 3900);
}

clip degrade(const clip *clean, const degradation *how) {
    if (!how->seconds && !how->impulse && !how->noise && !how->telephone_from_hz) {
        clip copy = *clean;
        size_t values = clean->count * clean->format.channels;
        copy.samples = allocate(values, sizeof(float));
        if (values) memcpy(copy.samples, clean->samples, sizeof(float) * values);
        return copy;
    }
    size_t count = how->seconds ? MIN(clean->count, (size_t)(how->seconds * clean->format.rate))
                                : clean->count;
    clip sound = mono_part(clean, (clean->count - count) / 2, count);
    if (how->impulse) {
        size_t length =
            (size_t)((uint64_t)how->impulse->count * sound.format.rate / how->impulse->format.rate);
        float *response = samples_at_rate(how->impulse, sound.format.rate, 0, length, false);
        convolve(&sound, response, length);
        free(response);
    }
    if (how->noise) add_noise(&sound, how->noise, how->snr_db, how->seed);
    if (how->telephone_from_hz) by_telephone(&sound, how->telephone_from_hz);
    set_peak(&sound, 0.9F);
    return sound;
}
