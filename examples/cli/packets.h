/* The coded audio in a file, a packet at a time, through libavformat. */
#ifndef PACKETS_H
#define PACKETS_H

#include <libavformat/avformat.h>

#include "wav.h"

typedef struct {
    source *from;
    /* WAV files that were joined together are read as one part after another. */
    int64_t origin, position, end, next_origin;
    wav_data wav;
    bool end_is_stated;
    AVIOContext *io;
    AVFormatContext *container; /* NULL for audio with no header */
    int track;
    int64_t packets_end;
    /* Of the latest packet. Until there is one, it can be incomplete or have no codec. */
    AVCodecParameters *parameters;
    AVRational time_base;
    /* Packets of whole samples need no container; this many bytes of them make a unit. */
    size_t unit;
} packet_reader;

/* The reader must not move while it is open. */
void packets_open(packet_reader *reader, source *from);
/* Returns 0, AVERROR_EOF at the end of a part, or another of FFmpeg's errors. */
int packets_read(packet_reader *reader, AVPacket *packet);
/* After the end of a part, opens the next if there is one. */
bool packets_next_part(packet_reader *reader);
void packets_close(packet_reader *reader);

/* Fails for a rate or a number of channels that the library does not take. */
void check_audio_limits(const char *name, int rate, int channels);

#endif
