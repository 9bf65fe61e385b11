#include "training/channels.h"

#include <math.h>

#include "base/random.h"
#include "frontend/pcm.h"

enum { BABBLE_ONE_IN = 4, RIPPLES = 6 };

bool spkv_is_steady(const spkv_sound *noise) {
    size_t block = noise->rate / 10;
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

static const spkv_sound *pick(const sound_bank *bank, uint64_t *random) {
    return bank->sounds[next_random(random) % bank->count];
}

/* Butterworth edges, a tilt about 1 kHz, and ripples over the square root of the frequency. */
typedef struct {
    float low_hz, high_hz, order, db_per_octave, ripple_db[RIPPLES];
} colouring;

static float gain_of(const void *shape, float hertz) {
    const colouring *colour = shape;
    float decibels = colour->db_per_octave * log2f(MAX(hertz, 80) / 1000);
    for (int i = 0; i < RIPPLES; i++)
        decibels += colour->ripple_db[i] * cosf((float)M_PI * (float)(i + 1) * sqrtf(hertz / 8000));
    float edges = (1 + powf(colour->low_hz / hertz, 2 * colour->order)) *
                  (1 + powf(hertz / colour->high_hz, 2 * colour->order));
    return powf(10, decibels / 20) / sqrtf(edges);
}

static bool recolour(spkv_sound *sound, channel kind, uint64_t *random) {
    colouring colour = {1, 1e6F, (float)random_between(random, 2, 6)};
    for (int i = 0; i < RIPPLES; i++) colour.ripple_db[i] = (float)random_between(random, -2, 2);
    if (kind == LOW_PASS) colour.high_hz = (float)random_between(random, 700, 2000);
    if (kind == HIGH_PASS) colour.low_hz = (float)random_between(random, 500, 1200);
    if (kind == TILT_DOWN) colour.db_per_octave = (float)random_between(random, -14, -7);
    if (kind == TILT_UP) colour.db_per_octave = (float)random_between(random, 7, 14);
    return spkv_sound_filter(sound, gain_of, &colour);
}

/* A band of 3200 Hz, with the noise of 8-bit mu-law. */
static bool by_telephone(spkv_sound *sound, uint64_t *random) {
    float low_hz = (float)random_between(random, 150, 450);
    if (!spkv_sound_filter(sound, gain_of, &(colouring){low_hz, low_hz + 3200, 6})) return false;
    spkv_sound_set_peak(sound, 0.5F);
    const float steps = 127 / logf(256);
    for (float *x = sound->samples; x < sound->samples + sound->count; x++)
        *x = copysignf((expf(roundf(logf(1 + 255 * fabsf(*x)) * steps) / steps) - 1) / 255, *x);
    return spkv_sound_filter(sound, gain_of, &(colouring){1, 3850, 30});
}

/* A direct sound, and a tail that falls by 60 dB. */
static bool in_room(spkv_sound *sound, uint64_t *random) {
    double seconds = random_between(random, 0.2, 0.8), energy = 0;
    spkv_sound *room = spkv_sound_hiss(sound->rate, seconds, 0.5F, next_random(random));
    if (!room) return false;
    for (size_t i = 0; i < room->count; i++) {
        room->samples[i] *= powf(1e-3F, (float)i / (float)room->count);
        energy += room->samples[i] * room->samples[i];
    }
    room->samples[0] = (float)(sqrt(energy) * random_between(random, 0.3, 2));
    bool done = spkv_sound_convolve(sound, room, NULL) == SPKV_OK;
    spkv_sound_free(room);
    return done;
}

static bool through_response(spkv_sound *sound, const surroundings *around, uint64_t *random) {
    if (!around->responses.count) return in_room(sound, random);
    return spkv_sound_convolve(sound, pick(&around->responses, random), NULL) == SPKV_OK;
}

static bool in_noise(spkv_sound *sound, const sound_bank *bank, const spkv_sound *babble,
                     double least_db, uint64_t *random, uint64_t seed) {
    const spkv_sound *noise = next_random(random) % BABBLE_ONE_IN ? pick(bank, random) : babble;
    double snr_db = random_between(random, least_db, least_db + 10);
    return spkv_sound_add_noise(sound, noise, snr_db, seed, NULL) == SPKV_OK;
}

static bool distort(spkv_sound *sound, uint64_t *random) {
    spkv_sound_set_peak(sound, (float)random_between(random, 4, 20));
    for (size_t i = 0; i < sound->count; i++)
        sound->samples[i] /= sqrtf(1 + sound->samples[i] * sound->samples[i]);
    return true;
}

/* As when a rate is stated wrongly, or a site's voices are all unlike the cohort's. */
static bool change_speed(spkv_sound *sound, double factor) {
    sound->rate = (uint32_t)CLAMP(sound->rate * factor, MIN_RATE, MAX_RATE);
    return true;
}

static bool apply(spkv_sound *sound, channel kind, const surroundings *around, uint64_t *random,
                  uint64_t seed) {
    switch (kind) {
    case FAINT_NOISE:
    case SOME_NOISE:
    case LOUD_NOISE:
        return in_noise(sound, &around->noises, around->babble, 17 - 10.0 * (kind - FAINT_NOISE),
                        random, seed);
    case STEADY_NOISE:
        return in_noise(sound, &around->steady_noises, around->babble, 10, random, seed);
    case ANY_RESPONSE:
    case RESPONSE:
        return through_response(sound, around, random);
    case ROOM:
        return in_room(sound, random);
    case TELEPHONE:
        return by_telephone(sound, random);
    case LOW_PASS:
    case HIGH_PASS:
    case TILT_DOWN:
    case TILT_UP:
        return recolour(sound, kind, random);
    case SUPPRESSOR:
        return spkv_sound_suppress(sound, random_between(random, 4, 14), 0.1F);
    case HARD_SUPPRESSOR:
        return spkv_sound_suppress(sound, random_between(random, -6, 4), 0.02F);
    case DISTORTION:
        return distort(sound, random);
    case SLOWER:
        return change_speed(sound, random_between(random, 0.72, 0.9));
    case FASTER:
        return change_speed(sound, random_between(random, 1.1, 1.38));
    default:
        return true;
    }
}

spkv_sound *spkv_through_channel(const spkv_sound *clean, channel kind, const surroundings *around,
                                 uint64_t site, uint64_t seed) {
    uint64_t random = (kind >= FIRST_SHARED ? site : seed) * CHANNELS + kind;
    double seconds = INFINITY;
    if (kind == BRIEF) seconds = random_between(&random, 0.6, 2.4);
    if (kind == ONE_WORD) seconds = random_between(&random, 0.4, 1);
    spkv_sound *sound = spkv_sound_middle(clean, seconds);
    if (!sound || !apply(sound, kind, around, &random, seed)) {
        spkv_sound_free(sound);
        return NULL;
    }
    spkv_sound_set_peak(sound, 0.9F);
    return sound;
}
