#include "frontend/pcm.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Float audio can overshoot, but not by 24 dB. */
#define FLOAT_LIMIT 16.0F
/* Just under the largest G.711 value. */
#define CLIPPING_LEVEL 0.98F

spkv_status spkv_pcm_check_format(const spkv_audio_format *format, spkv_error *error) {
    REQUIRE_STRUCT(format);
    if (format->rate < MIN_RATE || format->rate > MAX_RATE)
        return FAIL(error, SPKV_ERROR_LIMIT, "a rate of %" PRIu32 " Hz is outside %d to %d",
                    format->rate, MIN_RATE, MAX_RATE);
    if (format->channels < 1 || format->channels > MAX_CHANNELS)
        return FAIL(error, SPKV_ERROR_LIMIT, "%" PRIu32 " channels is outside 1 to %d",
                    format->channels, MAX_CHANNELS);
    if (format->encoding < SPKV_S16 || format->encoding > SPKV_ALAW)
        return FAIL(error, SPKV_ERROR_ARGUMENT, "unknown encoding %" PRId32, format->encoding);
    return SPKV_OK;
}

bool spkv_pcm_init(pcm_decoder *decoder, const spkv_audio_format *format) {
    size_t width = format->encoding == SPKV_F32 ? 4 : format->encoding == SPKV_S16 ? 2 : 1;
    READ_STRUCT(&decoder->format, format);
    decoder->stride = width * format->channels;
    decoder->block = spkv_alloc(format->channels, sizeof *decoder->block);
    spkv_pcm_reset(decoder);
    return decoder->block != NULL;
}

void spkv_pcm_free(pcm_decoder *decoder) { spkv_free(decoder->block); }

void spkv_pcm_reset(pcm_decoder *decoder) {
    decoder->clipped = decoder->block_position = decoder->window_samples = 0;
    memset(decoder->sides, 0, sizeof decoder->sides);
    memset(decoder->channels, 0, sizeof decoder->channels);
    for (int c = 0; c < MAX_CHANNELS; c++) decoder->channels[c].sign = 1;
}

spkv_status spkv_pcm_check(const pcm_decoder *decoder, const void *samples, uint64_t count,
                           uint64_t position, spkv_error *error) {
    if (count && !samples) return FAIL(error, SPKV_ERROR_ARGUMENT, "the samples are NULL");
    if (count > SIZE_MAX / 2 / decoder->stride)
        return FAIL(error, SPKV_ERROR_ARGUMENT, "%" PRIu64 " samples cannot be in memory", count);
    if (decoder->format.encoding != SPKV_F32) return SPKV_OK;
    const any_f32 *values = samples;
    size_t total = (size_t)count * decoder->format.channels, i = 0;
    int bad = 0;
    for (size_t n = 0; n < total; n++) bad |= !(fabsf(values[n]) <= FLOAT_LIMIT);
    if (!bad) return SPKV_OK;
    while (fabsf(values[i]) <= FLOAT_LIMIT) i++;
    position += i / decoder->format.channels;
    if (!isfinite(values[i]))
        return FAIL(error, SPKV_ERROR_AUDIO, "sample %" PRIu64 " is NaN or infinite", position);
    return FAIL(error, SPKV_ERROR_AUDIO,
                "sample %" PRIu64 " is %.0f, but float audio has full scale at 1; if it is on a "
                "16-bit scale, divide it by 32768",
                position, values[i]);
}

/* ITU-T G.711, tables 1 and 2, on a 16-bit scale. The segment is applied as a float's exponent. */
static inline float times_power_of_two(int value, int exponent) {
    union {
        int32_t bits;
        float value;
    } power = {(127 + exponent) << 23};
    return (float)value * power.value;
}

static inline float from_ulaw(int code) {
    code ^= 0xff;
    float magnitude = times_power_of_two((code & 15) * 8 + 132, code >> 4 & 7) - 132;
    return magnitude * (float)(1 - (code >> 7) * 2);
}

static inline float from_alaw(int code) {
    code ^= 0x55;
    int segment = code >> 4 & 7, high = segment > 0;
    float magnitude = times_power_of_two((code & 15) * 16 + 8 + high * 256, segment - high);
    return magnitude * (float)((code >> 7) * 2 - 1);
}

/* Inlined with a constant `step`, so that mono and stereo are vectorised. */
ALWAYS_INLINE void convert(int encoding, const void *samples, size_t first, size_t step,
                           size_t count, float *restrict out) {
    const float unit = 1.0F / 32768;
    const uint8_t *codes = (const uint8_t *)samples + first;
    if (encoding == SPKV_S16)
        for (size_t i = 0; i < count; i++)
            out[i] = (float)((const any_s16 *)samples)[first + i * step] * unit;
    else if (encoding == SPKV_ULAW)
        for (size_t i = 0; i < count; i++) out[i] = from_ulaw(codes[i * step]) * unit;
    else if (encoding == SPKV_ALAW)
        for (size_t i = 0; i < count; i++) out[i] = from_alaw(codes[i * step]) * unit;
    else
        for (size_t i = 0; i < count; i++) {
            /* Squares of anything smaller would be denormal, and slow. */
            float value = ((const any_f32 *)samples)[first + i * step];
            out[i] = fabsf(value) < 1e-9F ? 0 : value;
        }
}

static void decode_channel(pcm_decoder *decoder, const void *samples, size_t channel, size_t count,
                           float *out) {
    int encoding = decoder->format.encoding, clipped = 0;
    if (decoder->format.channels == 1) convert(encoding, samples, 0, 1, count, out);
    else if (decoder->format.channels == 2) convert(encoding, samples, channel, 2, count, out);
    else convert(encoding, samples, channel, decoder->format.channels, count, out);
    for (size_t i = 0; i < count; i++) clipped += fabsf(fabsf(out[i]) - 1) <= 1 - CLIPPING_LEVEL;
    decoder->clipped += (uint64_t)clipped;
}

/* Works on differences between samples, which a DC offset does not sway. */
static void revise_signs(pcm_decoder *decoder) {
    enum { STEP = 4 };
    const float memory = 0.95F, tiny = 1e-20F;
    float *mix = decoder->block[0];
    for (uint32_t c = 1; c < decoder->format.channels; c++) {
        const float *x = decoder->block[c];
        float product[STEP] = {0}, energy[STEP] = {0}, mix_energy[STEP] = {0};
        for (int i = 0; i < MIX_BLOCK; i += 4 * STEP)
            for (int j = 0; j < STEP; j++) {
                float a = x[i + j + 2 * STEP] - x[i + j], b = mix[i + j + 2 * STEP] - mix[i + j];
                product[j] += a * b;
                energy[j] += a * a;
                mix_energy[j] += b * b;
            }
        channel_phase *sums = &decoder->channels[c];
        sums->product = sums->product * memory + tiny;
        sums->energy = sums->energy * memory + tiny;
        sums->mix_energy = sums->mix_energy * memory + tiny;
        for (int j = 0; j < STEP; j++) {
            sums->product += product[j];
            sums->energy += energy[j];
            sums->mix_energy += mix_energy[j];
        }
        if (sums->sign * sums->product < -0.5F * sqrtf(sums->energy) * sqrtf(sums->mix_energy))
            sums->sign = -sums->sign;
        if (c + 1 < decoder->format.channels)
            for (int i = 0; i < MIX_BLOCK; i++) mix[i] += sums->sign * x[i];
    }
}

static void compare_sides(pcm_decoder *decoder) {
    enum { STEP = 4 };
    /* A difference over about 0.4 ms favours a voice over rumble and a DC offset. */
    size_t lag = ROUND_UP(decoder->format.rate / 2500, STEP);
    for (uint32_t c = 0; c < decoder->format.channels; c++) {
        const float *x = decoder->block[c];
        float energy[STEP] = {0};
        for (size_t i = lag; i < MIX_BLOCK; i += STEP)
            for (int j = 0; j < STEP; j++)
                energy[j] += (x[i + j] - x[i + j - lag]) * (x[i + j] - x[i + j - lag]);
        decoder->sides[c].energy += energy[0] + energy[1] + energy[2] + energy[3];
    }
    decoder->window_samples += MIX_BLOCK;
    if (decoder->window_samples < decoder->format.rate / SIDE_WINDOWS_PER_SECOND) return;
    decoder->window_samples = 0;
    spkv_sides_close_window(decoder->sides, decoder->format.channels);
}

void spkv_pcm_decode(pcm_decoder *decoder, const void *samples, size_t count, float *out) {
    uint32_t channels = decoder->format.channels;
    if (channels == 1 || decoder->chosen) {
        decode_channel(decoder, samples, decoder->chosen ? decoder->chosen - 1 : 0, count, out);
        return;
    }
    while (count) {
        size_t part = MIN(count, MIX_BLOCK - decoder->block_position);
        memset(out, 0, sizeof *out * part);
        for (uint32_t c = 0; c < channels; c++) {
            float *x = decoder->block[c] + decoder->block_position;
            float weight = decoder->channels[c].sign / (float)channels;
            decode_channel(decoder, samples, c, part, x);
            for (size_t i = 0; i < part; i++) out[i] += weight * x[i];
        }
        decoder->block_position = (decoder->block_position + part) % MIX_BLOCK;
        if (decoder->block_position == 0) {
            compare_sides(decoder);
            revise_signs(decoder);
        }
        samples = (const char *)samples + part * decoder->stride;
        out += part;
        count -= part;
    }
}
