#include "audio.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK = 4096, MAGIC_BYTES = 16 };

SF_INFO raw_audio = {.channels = 1, .format = SF_FORMAT_RAW | SF_FORMAT_PCM_16 | SF_ENDIAN_LITTLE};

__attribute__((noreturn)) static void explain_unreadable(const source *from, const char *magic,
                                                         size_t size) {
    static const struct {
        size_t offset;
        const char *bytes, *name;
    } formats[] = {{4, "ftyp", "M4A, MP4 or 3GP"},
                   {0, "\x1a\x45\xdf\xa3", "WebM or Matroska"},
                   {0, "#!AMR", "AMR"},
                   {0, "\x30\x26\xb2\x75", "WMA"},
                   {0, "\xff\xf1", "AAC"},
                   {0, "\xff\xf9", "AAC"},
                   {0, "wvpk", "WavPack"},
                   {0, "MAC ", "Monkey's Audio"}};
    const char *advice = "convert it with: ffmpeg -i INPUT OUTPUT.wav";
    if (!size) fail("%s is empty", from->name);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (memcmp(magic + formats[i].offset, formats[i].bytes, strlen(formats[i].bytes)) == 0)
            fail("%s is %s, which spkv cannot read; %s", from->name, formats[i].name, advice);
    fail("cannot read %s as audio (%s) If it is raw PCM, give --rate; otherwise %s", from->name,
         sf_strerror(NULL), advice);
}

/* A recorder that streams may say that the data has no length. All the rest is then audio. */
static void reopen_as_raw(audio_reader *reader, SF_INFO *info, bool big_endian) {
    source *from = &reader->from;
    info->format = SF_FORMAT_RAW | (info->format & SF_FORMAT_SUBMASK) |
                   (big_endian ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE);
    from->origin = from->position;
    from->length -= from->position;
    sf_close(reader->file);
    from->position = 0;
    reader->file = sf_open_virtual(&source_calls, SFM_READ, info, from);
}

void audio_open(audio_reader *reader, const char *path) {
    *reader = (audio_reader){0};
    source *from = &reader->from;
    source_open(from, path);
    char magic[MAGIC_BYTES] = {0};
    size_t size = source_peek(from, magic, sizeof magic);
    bool wave = memcmp(magic + 8, "WAVE", 4) == 0, raw = raw_audio.samplerate && !wave;
    if (!wave && !raw) source_take_all(from);
    SF_INFO info = raw ? raw_audio : (SF_INFO){0};
    reader->file = sf_open_virtual(&source_calls, SFM_READ, &info, from);
    if (reader->file && wave && info.frames == 0) reopen_as_raw(reader, &info, magic[3] == 'X');
    if (!reader->file) explain_unreadable(from, magic, size);
    from->keeping = false;
    reader->format = (spkv_audio_format){sizeof reader->format, (uint32_t)info.samplerate,
                                         (uint32_t)info.channels, SPKV_F32};
    reader->block = allocate((size_t)BLOCK * reader->format.channels, sizeof(float));
}

size_t audio_read(audio_reader *reader) {
    /* A tenth of a second at a time from a pipe, so that a person sees progress as they speak. */
    sf_count_t wanted = reader->from.is_pipe ? MIN(BLOCK, reader->format.rate / 10 + 1) : BLOCK;
    sf_count_t count = sf_readf_float(reader->file, reader->block, wanted);
    if (sf_error(reader->file))
        fail("%s is damaged: %s", reader->from.name, sf_strerror(reader->file));
    reader->samples_read += (uint64_t)count;
    return (size_t)count;
}

bool audio_is_live(const audio_reader *reader) {
    double seconds = (double)reader->samples_read / reader->format.rate;
    return seconds >= 1 && reader->from.length > reader->from.taken &&
           reader->from.seconds_waited > 0.7 * seconds;
}

void audio_close(audio_reader *reader) {
    sf_close(reader->file);
    source_close(&reader->from);
    free(reader->block);
}

clip clip_read(const char *path) {
    audio_reader reader;
    audio_open(&reader, path);
    clip sound = {.name = path, .format = reader.format};
    size_t channels = sound.format.channels, blocks = 0;
    for (size_t count; (count = audio_read(&reader)); sound.count += count) {
        sound.samples = grow(sound.samples, blocks++, sizeof(float) * BLOCK * channels);
        memcpy(sound.samples + sound.count * channels, reader.block,
               sizeof(float) * count * channels);
    }
    audio_close(&reader);
    return sound;
}

spkv_session *hear_file(const spkv_setup *setup, const char *path) {
    audio_reader reader;
    spkv_session *session;
    audio_open(&reader, path);
    check_for(reader.from.name, spkv_session_create(setup, &reader.format, &session, &last_error));
    for (size_t count; (count = audio_read(&reader));)
        check_for(reader.from.name, spkv_session_feed(session, reader.block, count, &last_error));
    audio_close(&reader);
    check(spkv_session_finish(session, &last_error));
    return session;
}

spkv_session *hear_clip(const spkv_setup *setup, const clip *sound) {
    spkv_session *session;
    check_for(sound->name, spkv_session_create(setup, &sound->format, &session, &last_error));
    check_for(sound->name, spkv_session_feed(session, sound->samples, sound->count, &last_error));
    check(spkv_session_finish(session, &last_error));
    return session;
}
