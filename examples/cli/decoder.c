#include "decoder.h"

#include <libavcodec/avcodec.h>
#include <libswresample/swresample.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "packets.h"

enum { MOST_FAILURES_IN_A_ROW = 1000 };

struct decoder {
    const char *name;
    packet_reader packets;
    AVPacket *packet;
    AVCodecContext *codec;
    AVFrame *frame;
    bool has_frame, ended;
    spkv_audio_format format;
    SwrContext *converter;
    struct {
        int rate, channels, encoding;
    } converting;
    float *samples;
    unsigned samples_size;
};

/* FFmpeg skips much that is damaged, and tells only its log. This has the first such report on the
 * file that the thread is reading. */
static _Thread_local char complaint[160];

__attribute__((format(printf, 3, 0))) static void
keep_complaint(void *context, int level, const char *format, va_list arguments) {
    (void)context;
    if (level > AV_LOG_ERROR || *complaint) return;
    vsnprintf(complaint, sizeof complaint, format, arguments);
    complaint[strcspn(complaint, "\n")] = 0;
}

static void take_over_log(void) { av_log_set_callback(keep_complaint); }

static void keep_error(int code) {
    if (code == AVERROR(ENOMEM)) fail("out of memory");
    if (!*complaint) av_strerror(code, complaint, sizeof complaint);
}

__attribute__((noreturn)) static void refuse(const decoder *self) {
    const AVFormatContext *container = self->packets.container;
    enum AVCodecID codec = self->packets.parameters->codec_id;
    if (container && self->packets.track < 0) fail("%s has no audio track", self->name);
    if (container && strcmp(container->iformat->name, "nistsphere") == 0)
        fail("cannot decode the SPHERE file %s; if it is packed with shorten, unpack it with "
             "sph2pipe",
             self->name);
    if (!avcodec_find_decoder(codec))
        fail("%s has audio in a coding that FFmpeg cannot decode (%s)", self->name,
             avcodec_get_name(codec));
    fail("%s is damaged: none of its %s audio can be decoded (%s)", self->name,
         avcodec_get_name(codec), *complaint ? complaint : "it is cut short");
}

static void open_codec(decoder *self) {
    const AVCodec *codec = avcodec_find_decoder(self->packets.parameters->codec_id);
    self->codec = avcodec_alloc_context3(codec);
    if (!self->codec || avcodec_parameters_to_context(self->codec, self->packets.parameters) < 0)
        fail("out of memory");
    self->codec->pkt_timebase = self->packets.time_base;
    if (!codec || avcodec_open2(self->codec, codec, NULL) < 0) refuse(self);
}

static bool receive_frame(decoder *self) {
    for (int failures = 0; self->codec && failures < MOST_FAILURES_IN_A_ROW; failures++) {
        int code = avcodec_receive_frame(self->codec, self->frame);
        if (code >= 0) return true;
        if (code == AVERROR(EAGAIN) || code == AVERROR_EOF) break;
        keep_error(code);
    }
    return false;
}

/* False once the part has ended, and the codec has been told to give up what it holds back. */
static bool send_packet(decoder *self) {
    for (int failures = 0; failures < MOST_FAILURES_IN_A_ROW; failures++) {
        int code = packets_read(&self->packets, self->packet);
        if (code == AVERROR_EOF) break;
        if (code < 0) {
            keep_error(code);
            continue;
        }
        if (!self->codec) open_codec(self);
        code = avcodec_send_packet(self->codec, self->packet);
        if (code < 0) keep_error(code);
        return true;
    }
    if (self->codec) avcodec_send_packet(self->codec, NULL);
    return false;
}

static bool decode_frame(decoder *self) {
    while (!receive_frame(self)) {
        if (self->ended) {
            if (!packets_next_part(&self->packets)) return false;
            avcodec_free_context(&self->codec);
        }
        self->ended = !send_packet(self);
    }
    check_audio_limits(self->name, self->frame->sample_rate, self->frame->ch_layout.nb_channels);
    return true;
}

decoder *decoder_open(source *from, spkv_audio_format *format) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, take_over_log);
    decoder *self = allocate(1, sizeof *self);
    self->name = from->name;
    self->packet = av_packet_alloc();
    self->frame = av_frame_alloc();
    if (!self->packet || !self->frame) fail("out of memory");
    packets_open(&self->packets, from);
    *complaint = 0;
    /* Many headers do not tell the format, or tell it wrongly. */
    self->has_frame = decode_frame(self);
    const AVCodecParameters *stated = self->packets.parameters;
    bool is_empty = !*complaint && stated->sample_rate && av_get_bits_per_sample(stated->codec_id);
    if (!self->has_frame && !is_empty) refuse(self);
    int rate = self->has_frame ? self->frame->sample_rate : stated->sample_rate;
    int channels = (self->has_frame ? self->frame->ch_layout : stated->ch_layout).nb_channels;
    self->format =
        (spkv_audio_format){sizeof *format, (uint32_t)rate, (uint32_t)channels, SPKV_F32};
    *format = self->format;
    return self;
}

/* Layouts go by their count alone, so that channels stay as they are unless that changes. */
static void prepare_converter(decoder *self) {
    const AVFrame *frame = self->frame;
    int channels = frame->ch_layout.nb_channels;
    if (self->converting.rate == frame->sample_rate && self->converting.channels == channels &&
        self->converting.encoding == frame->format)
        return;
    self->converting.rate = frame->sample_rate;
    self->converting.channels = channels;
    self->converting.encoding = frame->format;
    AVChannelLayout from, to;
    av_channel_layout_default(&from, channels);
    av_channel_layout_default(&to, (int)self->format.channels);
    swr_free(&self->converter);
    if (swr_alloc_set_opts2(&self->converter, &to, AV_SAMPLE_FMT_FLT, (int)self->format.rate, &from,
                            frame->format, frame->sample_rate, 0, NULL) < 0 ||
        swr_init(self->converter) < 0)
        fail("%s changes to %d channels at %d Hz, which cannot be converted", self->name, channels,
             frame->sample_rate);
}

static size_t convert_frame(decoder *self) {
    prepare_converter(self);
    int most = swr_get_out_samples(self->converter, self->frame->nb_samples);
    av_fast_malloc(&self->samples, &self->samples_size,
                   sizeof(float) * self->format.channels * (size_t)MAX(most, 1));
    uint8_t *out = (uint8_t *)self->samples;
    int count =
        out ? swr_convert(self->converter, &out, most, (const uint8_t **)self->frame->extended_data,
                          self->frame->nb_samples)
            : -1;
    if (count < 0) fail("out of memory");
    return (size_t)count;
}

size_t decoder_read(decoder *self, float **samples) {
    while (self->has_frame || decode_frame(self)) {
        self->has_frame = false;
        size_t count = convert_frame(self);
        *samples = self->samples;
        if (count) return count;
    }
    if (*complaint)
        note("%s: parts that are damaged or cannot be decoded are left out (%s)", self->name,
             complaint);
    *complaint = 0;
    return 0;
}

void decoder_close(decoder *self) {
    packets_close(&self->packets);
    av_packet_free(&self->packet);
    avcodec_free_context(&self->codec);
    av_frame_free(&self->frame);
    swr_free(&self->converter);
    av_free(self->samples);
    free(self);
}
