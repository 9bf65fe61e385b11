#include "packets.h"

#include <inttypes.h>
#include <libavcodec/avcodec.h>
#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include "raw.h"

enum { IO_BYTES = 1 << 15, RAW_PROBE_BYTES = 1 << 13, GSM_BYTES = 33, MOST_TAG_BYTES = 1 << 14 };
enum { G721_TAG = 0x40 };

/* Containers of recordings, by FFmpeg's names. Playlists are not among them, nor are the formats
 * that it only guesses at: A-law silence passes for GSM. The first kind is read as it arrives. */
#define STREAMED "wav,au,nistsphere,flac,ogg,mp3,aac,loas,ac3,eac3,amr,matroska,mpegts,flv"
#define INDEXED                                                                                    \
    "mov,caf,aiff,w64,asf,avi,mpeg,mxf,rm,wv,ape,tta,tak,shn,mpc,mpc8,dts,oma,qcp,dss,sox,ircam,"  \
    "voc,pvf,iff,avr,wve,sds,epaf"

static void *need(void *allocated) {
    if (!allocated) fail("out of memory");
    return allocated;
}

void check_audio_limits(const char *name, int rate, int channels) {
    if (channels < 1 || channels > 32) fail("%s: %d channels is outside 1 to 32", name, channels);
    if (rate < 8000 || rate > 192000)
        fail("%s: a rate of %d Hz is outside 8000 to 192000", name, rate);
}

static void note_unread(const packet_reader *reader, int64_t offset) {
    note("%s: what follows byte %" PRId64 " is past the length in its header, and is not read",
         reader->from->name, offset);
}

static void pass_stated_end(packet_reader *reader) {
    int64_t offset;
    wav_sequel sequel = wav_look_past(reader->from, &reader->wav, &offset);
    if (sequel == WAV_MORE_AUDIO) reader->end = INT64_MAX;
    if (sequel == WAV_ANOTHER_FILE) reader->next_origin = offset;
    if (sequel == WAV_UNKNOWN_BYTES) note_unread(reader, reader->wav.end);
    reader->end_is_stated = false;
}

static size_t read_part(packet_reader *reader, uint8_t *bytes, size_t least, size_t most) {
    size_t done = 0;
    for (size_t got = 1; got && done < least; done += got) {
        if (reader->end_is_stated && reader->position == reader->end) pass_stated_end(reader);
        if (reader->position >= reader->end) break;
        size_t wanted = (size_t)MIN((int64_t)(most - done), reader->end - reader->position);
        got = source_read(reader->from, reader->position, bytes + done, 1, wanted);
        reader->position += (int64_t)got;
    }
    return done;
}

static int read_for_container(void *reader, uint8_t *bytes, int size) {
    size_t got = read_part(reader, bytes, 1, (size_t)size);
    return got ? (int)got : AVERROR_EOF;
}

static int64_t seek_for_container(void *self, int64_t offset, int whence) {
    packet_reader *reader = self;
    if (whence == AVSEEK_SIZE)
        return reader->io->seekable ? reader->from->length - reader->origin : AVERROR(ENOSYS);
    if (whence != SEEK_SET || offset < 0 || offset > INT64_MAX / 4) return AVERROR(EINVAL);
    reader->position = reader->origin + offset;
    return offset;
}

static int refuse_reference(AVFormatContext *container, AVIOContext **io, const char *url,
                            int flags, AVDictionary **options) {
    (void)container, (void)io, (void)url, (void)flags, (void)options;
    return AVERROR(EPERM);
}

static bool is_among(const AVInputFormat *format, const char *names) {
    return av_match_list(format->name, names, ',') > 0;
}

/* NULL if the audio has no header. */
static const AVInputFormat *recognise(packet_reader *reader) {
    const char *name = reader->from->name;
    /* Raw audio may be live, and so gets a short look. An ID3 tag can be long, but is a header. */
    bool may_be_raw = raw_is_described(name) && !source_has(reader->from, reader->origin, "ID3");
    const AVInputFormat *format = NULL;
    int score =
        av_probe_input_buffer2(reader->io, &format, "", NULL, 0, may_be_raw ? RAW_PROBE_BYTES : 0);
    bool sure = score > AVPROBE_SCORE_EXTENSION;
    if (format && is_among(format, STREAMED "," INDEXED) &&
        (may_be_raw ? sure : score >= AVPROBE_SCORE_RETRY))
        return format;
    if (may_be_raw) return NULL;
    if (format && score == AVPROBE_SCORE_MAX)
        fail("%s is %s, which spkv does not read", name, format->long_name);
    fail("cannot read %s as audio: it has no known header. If it is raw PCM, give --rate", name);
}

static void open_container(packet_reader *reader, const AVInputFormat *format) {
    AVFormatContext *container = need(avformat_alloc_context());
    container->pb = reader->io;
    container->io_open = refuse_reference;
    container->protocol_whitelist = need(av_strdup("none"));
    int code = avformat_open_input(&container, "", format, NULL);
    if (code < 0)
        fail("%s is %s, but is damaged or cut short (%s)", reader->from->name, format->long_name,
             av_err2str(code));
    reader->container = container;
}

/* A transport stream or an FLV file names its tracks only as its packets come. */
static void choose_track(packet_reader *reader) {
    AVStream *chosen = NULL;
    int tracks = 0;
    for (unsigned i = 0; i < reader->container->nb_streams; i++) {
        AVStream *next = reader->container->streams[i];
        if (next->codecpar->codec_type != AVMEDIA_TYPE_AUDIO) continue;
        tracks++;
        if (!chosen || (next->disposition & ~chosen->disposition & AV_DISPOSITION_DEFAULT))
            chosen = next;
    }
    if (!chosen) return;
    if (tracks > 1)
        note("%s has %d audio tracks, and only its main one is read", reader->from->name, tracks);
    for (unsigned i = 0; i < reader->container->nb_streams; i++)
        if (reader->container->streams[i] != chosen)
            reader->container->streams[i]->discard = AVDISCARD_ALL;
    reader->track = chosen->index;
    reader->time_base = chosen->time_base;
    if (avcodec_parameters_copy(reader->parameters, chosen->codecpar) < 0) fail("out of memory");
}

static size_t pcm_bytes(const AVCodecParameters *parameters) {
    return (size_t)(av_get_exact_bits_per_sample(parameters->codec_id) / 8);
}

static void open_raw(packet_reader *reader) {
    raw_format format = raw_format_of(reader->from->name);
    AVCodecParameters *parameters = reader->parameters;
    parameters->codec_type = AVMEDIA_TYPE_AUDIO;
    parameters->codec_id = format.codec;
    parameters->sample_rate = format.rate;
    av_channel_layout_default(&parameters->ch_layout, format.channels);
    reader->unit = format.codec == AV_CODEC_ID_GSM
                       ? GSM_BYTES
                       : MAX(pcm_bytes(parameters), 1U) * (size_t)format.channels;
    reader->position = 0;
}

/* FFmpeg is shown the header alone, and never reads PCM. It would first search 128 kB of that for
 * a hidden film soundtrack, which stalls a live pipe and takes longer than scoring a clip. */
static void open_wav(packet_reader *reader) {
    reader->end = reader->wav.start;
    static _Thread_local const AVInputFormat *format;
    if (!format) format = av_find_input_format("wav");
    open_container(reader, format);
    choose_track(reader);
    av_opt_set_int(reader->container->priv_data, "ignore_length", 1, 0);
    avio_seek(reader->io, reader->wav.start - reader->origin, SEEK_SET);
    reader->end = reader->wav.end;
    reader->end_is_stated = true;
    AVCodecParameters *parameters = reader->parameters;
    /* Files with the tag of G.721 pack their codes from the low bits up. */
    if (parameters->codec_tag == G721_TAG) parameters->codec_id = AV_CODEC_ID_ADPCM_G726LE;
    size_t bytes = pcm_bytes(parameters);
    reader->unit = bytes * (size_t)parameters->ch_layout.nb_channels;
    if (reader->wav.big_endian && bytes > 1) {
        bool floating = parameters->codec_id == AV_CODEC_ID_PCM_F32LE ||
                        parameters->codec_id == AV_CODEC_ID_PCM_F64LE;
        char name[32];
        snprintf(name, sizeof name, "pcm_%c%dbe", floating ? 'f' : 's', 8 * (int)bytes);
        const AVCodecDescriptor *swapped = avcodec_descriptor_get_by_name(name);
        parameters->codec_id = swapped ? swapped->id : AV_CODEC_ID_NONE;
    }
}

static void open_part(packet_reader *reader, source *from, int64_t origin) {
    *reader = (packet_reader){from, origin, origin, INT64_MAX, .track = -1};
    reader->parameters = need(avcodec_parameters_alloc());
    reader->io = need(avio_alloc_context(need(av_malloc(IO_BYTES)), IO_BYTES, 0, reader,
                                         read_for_container, NULL, seek_for_container));
    reader->io->seekable = 0;
    if (wav_find_data(from, origin, &reader->wav)) {
        open_wav(reader);
    } else {
        const AVInputFormat *format = recognise(reader);
        if (format && is_among(format, INDEXED)) {
            source_length(from);
            reader->io->seekable = AVIO_SEEKABLE_NORMAL;
        }
        if (format) open_container(reader, format);
        else open_raw(reader);
    }
    if (reader->unit)
        check_audio_limits(from->name, reader->parameters->sample_rate,
                           reader->parameters->ch_layout.nb_channels);
    from->streaming = true;
}

void packets_open(packet_reader *reader, source *from) {
    char first;
    if (!source_read(from, 0, &first, 1, 1) && !raw_is_described(from->name))
        fail("%s is empty", from->name);
    open_part(reader, from, 0);
}

bool packets_next_part(packet_reader *reader) {
    if (!reader->next_origin) return false;
    packets_close(reader);
    open_part(reader, reader->from, reader->next_origin);
    return true;
}

static int read_units(packet_reader *reader, AVPacket *packet) {
    /* A tenth of a second at a time from a pipe, so that a person sees progress as they speak. */
    int rate = reader->parameters->sample_rate;
    int unit_samples = av_get_audio_frame_duration2(reader->parameters, (int)reader->unit);
    size_t samples = reader->from->is_pipe ? MIN((size_t)rate / 10, 4096U) : 16384;
    size_t size = samples / (size_t)MAX(unit_samples, 1) * reader->unit;
    if (av_new_packet(packet, (int)size) < 0) fail("out of memory");
    size = read_part(reader, packet->data, size, size);
    av_shrink_packet(packet, (int)(size - size % reader->unit));
    return packet->size ? 0 : AVERROR_EOF;
}

/* AIFF and its like can claim too little as well. Only PCM has nothing else that large after it. */
static void check_all_was_read(const packet_reader *reader) {
    if (reader->io->seekable && reader->container->nb_streams == 1 &&
        !is_among(reader->container->iformat, "mov,avi,mxf") && pcm_bytes(reader->parameters) &&
        reader->from->length - reader->packets_end > MOST_TAG_BYTES)
        note_unread(reader, reader->packets_end);
}

int packets_read(packet_reader *reader, AVPacket *packet) {
    av_packet_unref(packet);
    if (reader->unit) return read_units(reader, packet);
    int code;
    while ((code = av_read_frame(reader->container, packet)) >= 0) {
        if (reader->track < 0) choose_track(reader);
        if (packet->stream_index == reader->track && packet->size) {
            reader->packets_end = MAX(packet->pos, reader->packets_end) + packet->size;
            return 0;
        }
        av_packet_unref(packet);
    }
    if (reader->track < 0) choose_track(reader);
    if (code == AVERROR_EOF) check_all_was_read(reader);
    return code;
}

void packets_close(packet_reader *reader) {
    avformat_close_input(&reader->container);
    av_freep(&reader->io->buffer);
    avio_context_free(&reader->io);
    avcodec_parameters_free(&reader->parameters);
}
