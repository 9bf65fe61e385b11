#include "audio.h"

#include <stdlib.h>
#include <string.h>

void audio_open(audio_reader *reader, const char *path) {
    *reader = (audio_reader){0};
    source_open(&reader->from, path);
    reader->decoder = decoder_open(&reader->from, &reader->format);
}

size_t audio_read(audio_reader *reader) {
    size_t count = decoder_read(reader->decoder, &reader->block);
    reader->samples_read += count;
    return count;
}

bool audio_is_live(const audio_reader *reader) {
    double seconds = (double)reader->samples_read / reader->format.rate;
    return seconds >= 1 && reader->from.length < 0 && reader->from.seconds_waited > 0.7 * seconds;
}

bool audio_has_waited(const audio_reader *reader, const spkv_setup *setup) {
    /* An ignored voice may have much to say first. */
    uint64_t seconds = setup->ignored_count ? 60 : 10;
    return audio_is_live(reader) && reader->samples_read >= seconds * reader->format.rate;
}

void audio_close(audio_reader *reader) {
    decoder_close(reader->decoder);
    source_close(&reader->from);
}

clip clip_read(const char *path) {
    enum { BLOCK = 4096 };
    audio_reader reader;
    audio_open(&reader, path);
    clip sound = {.name = path, .format = reader.format};
    size_t channels = sound.format.channels, blocks = 0;
    for (size_t count; (count = audio_read(&reader)); sound.count += count) {
        while (blocks * BLOCK < sound.count + count)
            sound.samples = grow(sound.samples, blocks++, sizeof(float) * BLOCK * channels);
        memcpy(sound.samples + sound.count * channels, reader.block,
               sizeof(float) * count * channels);
    }
    audio_close(&reader);
    return sound;
}

void hear_next_file(listener *reused, const spkv_setup *setup, const char *path) {
    audio_reader reader;
    audio_open(&reader, path);
    const char *name = reader.from.name;
    if (reused->session && reused->format.rate == reader.format.rate &&
        reused->format.channels == reader.format.channels) {
        check(spkv_session_reset(reused->session, &last_error));
    } else {
        spkv_session_free(reused->session);
        reused->format = reader.format;
        check_for(name, spkv_session_create(setup, &reader.format, &reused->session, &last_error));
    }
    for (size_t count; (count = audio_read(&reader));)
        check_for(name, spkv_session_feed(reused->session, reader.block, count, &last_error));
    audio_close(&reader);
    check(spkv_session_finish(reused->session, &last_error));
}

spkv_session *hear_file(const spkv_setup *setup, const char *path) {
    listener fresh = {0};
    hear_next_file(&fresh, setup, path);
    return fresh.session;
}

spkv_session *hear_clip(const spkv_setup *setup, const clip *sound) {
    spkv_session *session;
    check_for(sound->name, spkv_session_create(setup, &sound->format, &session, &last_error));
    check_for(sound->name, spkv_session_feed(session, sound->samples, sound->count, &last_error));
    check(spkv_session_finish(session, &last_error));
    return session;
}
