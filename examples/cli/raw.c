#include "raw.h"

#include <string.h>

static raw_format given;

void raw_describe(int rate, int channels, const char *encoding) {
    static const struct {
        const char *name;
        enum AVCodecID codec;
    } encodings[] = {{"s16", AV_CODEC_ID_PCM_S16LE},
                     {"f32", AV_CODEC_ID_PCM_F32LE},
                     {"ulaw", AV_CODEC_ID_PCM_MULAW},
                     {"alaw", AV_CODEC_ID_PCM_ALAW}};
    given = (raw_format){AV_CODEC_ID_NONE, rate, channels};
    for (size_t i = 0; encoding && i < COUNT_OF(encodings); i++)
        if (strcmp(encodings[i].name, encoding) == 0) given.codec = encodings[i].codec;
    if (encoding && !given.codec)
        fail("--encoding must be s16, f32, ulaw or alaw, not '%s'", encoding);
}

/* As Asterisk names its recordings. */
static raw_format by_ending(const char *name) {
    static const struct {
        const char *ending;
        enum AVCodecID codec;
        int rate;
    } known[] = {
        {".sln", AV_CODEC_ID_PCM_S16LE, 8000},      {".sln12", AV_CODEC_ID_PCM_S16LE, 12000},
        {".sln16", AV_CODEC_ID_PCM_S16LE, 16000},   {".sln24", AV_CODEC_ID_PCM_S16LE, 24000},
        {".sln32", AV_CODEC_ID_PCM_S16LE, 32000},   {".sln44", AV_CODEC_ID_PCM_S16LE, 44100},
        {".sln48", AV_CODEC_ID_PCM_S16LE, 48000},   {".sln96", AV_CODEC_ID_PCM_S16LE, 96000},
        {".sln192", AV_CODEC_ID_PCM_S16LE, 192000}, {".ulaw", AV_CODEC_ID_PCM_MULAW, 8000},
        {".ul", AV_CODEC_ID_PCM_MULAW, 8000},       {".alaw", AV_CODEC_ID_PCM_ALAW, 8000},
        {".al", AV_CODEC_ID_PCM_ALAW, 8000},        {".gsm", AV_CODEC_ID_GSM, 8000},
        {".g722", AV_CODEC_ID_ADPCM_G722, 16000}};
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < COUNT_OF(known); i++)
        if (strcasecmp(ending, known[i].ending) == 0)
            return (raw_format){known[i].codec, known[i].rate, 1};
    return (raw_format){AV_CODEC_ID_NONE, 0, 0};
}

bool raw_is_described(const char *name) { return given.rate || by_ending(name).rate; }

raw_format raw_format_of(const char *name) {
    raw_format named = by_ending(name), chosen = given;
    if (!given.rate || named.codec == AV_CODEC_ID_GSM || named.codec == AV_CODEC_ID_ADPCM_G722)
        return named;
    if (!chosen.codec) chosen.codec = named.codec ? named.codec : AV_CODEC_ID_PCM_S16LE;
    if (named.rate && (named.rate != chosen.rate || named.codec != chosen.codec))
        note("%s is read as the options say, but its ending says %s at %d Hz", name,
             avcodec_get_name(named.codec), named.rate);
    return chosen;
}
