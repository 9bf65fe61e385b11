/* diarize: who spoke when. */
#include <libavutil/avstring.h>
#include <stdlib.h>
#include <string.h>

#include "audio.h"
#include "commands.h"
#include "output.h"
#include "store.h"
#include "timeline.h"

#define NAMELESS "speaker-"

enum { MOST_SPEAKERS = 64 };

static spkv_diarizer *hear_conversation(const spkv_setup *setup, const char *path,
                                        uint32_t speakers, conversation *heard) {
    audio_reader reader;
    spkv_diarizer *diarizer;
    audio_open(&reader, path);
    check(spkv_diarizer_create(setup, &reader.format, speakers, &diarizer, &last_error));
    const char *name = reader.from.name;
    for (size_t count; (count = audio_read(&reader));)
        check_for(name, spkv_diarizer_feed(diarizer, reader.block, count, &last_error));
    check_for(name, spkv_diarizer_finish(diarizer, &heard->talker_count, &heard->turn_count,
                                         &last_error));
    audio_close(&reader);
    heard->rate = reader.format.rate;
    heard->seconds = (double)reader.samples_read / heard->rate;
    heard->talkers = allocate(heard->talker_count, sizeof *heard->talkers);
    heard->turns = allocate((size_t)heard->turn_count + 1, sizeof *heard->turns);
    heard->turns->size = sizeof *heard->turns;
    check(spkv_diarizer_turns(diarizer, heard->turns, heard->turn_count, &last_error));
    for (uint64_t i = 0; i < heard->turn_count; i++)
        heard->talkers[heard->turns[i].speaker].seconds += length_of(heard, &heard->turns[i]);
    return diarizer;
}

static void identify(const spkv_diarizer *diarizer, uint32_t speaker, const spkv_gallery *gallery,
                     spkv_result *match) {
    spkv_session *session;
    uint64_t count;
    match->size = sizeof *match;
    check(spkv_diarizer_session(diarizer, speaker, &session, &last_error));
    check(spkv_session_identify(session, gallery, match, 1, &count, &last_error));
    spkv_session_free(session);
}

/* Two voices that were told apart are not both one person, so an id goes to the likelier. */
static void name_talkers(const spkv_diarizer *diarizer, const spkv_gallery *gallery,
                         conversation *heard) {
    for (uint32_t i = 0; i < heard->talker_count; i++) {
        talker *who = &heard->talkers[i];
        identify(diarizer, i, gallery, &who->match);
        if (who->match.decision != SPKV_ACCEPT) continue;
        who->id = spkv_gallery_id(gallery, who->match.index);
        for (talker *rival = heard->talkers; rival < who; rival++)
            if (rival->id && rival->match.index == who->match.index)
                (rival->match.llr < who->match.llr ? rival : who)->id = NULL;
    }
}

static char *label_of(uint32_t speaker, const char *id) {
    return id ? format_text("%s", id) : format_text(NAMELESS "%u", speaker + 1);
}

/* What a reader of RTTM may split a line at, and print_field() lets through. */
static bool is_blank(int32_t code) {
    return code == ' ' || code == 0xa0 || code == 0x1680 || (code >= 0x2000 && code <= 0x200a) ||
           code == 0x202f || code == 0x205f || code == 0x3000;
}

/* One field of RTTM, which has no quotes. */
static void print_word(const char *text) {
    const uint8_t *next = (const uint8_t *)text, *end = next + strlen(text);
    while (next < end) {
        const uint8_t *start = next, *blank;
        int32_t code = 0;
        for (blank = next; next < end; blank = next) {
            if (av_utf8_decode(&code, &next, end, 0) < 0) next = blank + 1;
            else if (is_blank(code)) break;
        }
        char *run = format_text("%.*s", (int)(blank - start), (const char *)start);
        print_field(run);
        free(run);
        for (; blank < next; blank++) printf("\\x%02x", *blank);
    }
}

/* An id must not pass for a speaker without one, nor for RTTM's empty field. */
static void print_speaker(const talker *who) {
    const char *label = who->label;
    if (who->id && (strncmp(label, NAMELESS, strlen(NAMELESS)) == 0 || strcmp(label, "<NA>") == 0))
        printf("\\x%02x", *label++);
    print_word(label);
}

static void print_rttm(const char *recording, const conversation *heard) {
    for (const spkv_turn *turn = heard->turns; turn < heard->turns + heard->turn_count; turn++) {
        fputs("SPEAKER ", stdout);
        print_word(recording);
        printf(" 1 %.3f %.3f <NA> <NA> ", start_of(heard, turn), length_of(heard, turn));
        print_speaker(&heard->talkers[turn->speaker]);
        puts(" <NA> <NA>");
    }
}

static void print_json(const conversation *heard, bool with_matches) {
    printf("{\"seconds\":%.3f,\"speakers\":[", heard->seconds);
    for (uint32_t i = 0; i < heard->talker_count; i++) {
        const talker *who = &heard->talkers[i];
        fputs(i ? ",{\"id\":" : "{\"id\":", stdout);
        if (who->id) print_json_text(who->id);
        else fputs("null", stdout);
        printf(",\"seconds\":%.3f", who->seconds);
        if (with_matches) {
            putchar(',');
            print_json_result(&who->match);
        }
        putchar('}');
    }
    fputs("],\"turns\":[", stdout);
    for (uint64_t i = 0; i < heard->turn_count; i++) {
        const spkv_turn *turn = &heard->turns[i];
        double start = start_of(heard, turn);
        printf("%s{\"speaker\":%u,\"start\":%.3f,\"end\":%.3f}", i ? "," : "", turn->speaker, start,
               start + length_of(heard, turn));
    }
    puts("]}");
}

/* Scoring tools match recordings by the file's name, without its folder and extension. */
static char *recording_name(const char *path) {
    if (strcmp(path, "-") == 0) return format_text("stdin");
    const char *name = av_basename(path), *dot = strrchr(name, '.');
    return format_text("%.*s", (int)(dot && dot > name ? dot - name : (long)strlen(name)), name);
}

int run_diarize(const arguments *given) {
    const char *path = given->operands[0], *picture = option(given, TIMELINE);
    uint32_t speakers = (uint32_t)integer_option(given, SPEAKERS, 0, 1, MOST_SPEAKERS);
    if (picture) check_can_save(picture);
    spkv_store *store = option(given, STORE) ? open_store(given, SPKV_STORE_EXISTING) : NULL;
    verifier system = store ? verifier_of_store(given, store)
                            : verifier_open(given, option(given, STRATEGY), NULL);
    spkv_gallery *gallery = store ? gallery_of_store(given, store, &system) : NULL;
    spkv_store_free(store);

    conversation heard;
    spkv_diarizer *diarizer = hear_conversation(&system.setup, path, speakers, &heard);
    if (gallery) name_talkers(diarizer, gallery, &heard);
    for (uint32_t i = 0; i < heard.talker_count; i++)
        heard.talkers[i].label = label_of(i, heard.talkers[i].id);
    spkv_diarizer_free(diarizer);
    if (!heard.talker_count) note("no speech was heard");
    else if (heard.talker_count < speakers)
        note("there is too little speech for more than %u speakers", heard.talker_count);

    char *recording = recording_name(path);
    if (picture) draw_timeline(picture, recording, &heard);
    /* A picture on standard output takes the place of the text. */
    if (!picture || strcmp(picture, "-") != 0) {
        if (given->json) print_json(&heard, gallery != NULL);
        else print_rttm(recording, &heard);
    }
    free(recording);
    for (uint32_t i = 0; i < heard.talker_count; i++) free(heard.talkers[i].label);
    free(heard.talkers);
    free(heard.turns);
    spkv_gallery_free(gallery);
    verifier_close(&system);
    return EXIT_SUCCESS;
}
