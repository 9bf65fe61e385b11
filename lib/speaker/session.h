/* A session's insides, for the handles that take its evidence. */
#ifndef SPKV_SPEAKER_SESSION_H
#define SPKV_SPEAKER_SESSION_H

#include "frontend/gate.h"
#include "speaker/claim.h"
#include "speaker/foil.h"
#include "speaker/follower.h"
#include "speaker/passphrase.h"
#include "speaker/voices.h"

/* The strategy takes SEGMENT rows once MAX_FEED_ROWS have settled, so its last feed is never a
 * scrap. Until then, and in a window, results move in steps of CHECKPOINT. */
enum { SEGMENT = 300, CHECKPOINT = 100, MOST_FOIL_SEGMENTS = 2, CLIPPING_TALLIES = 16 };
/* The latest rows stay after that, since any claim may ask for a pass phrase in them. The
 * mixtures, whose sessions are the largest, keep only a SEGMENT without the option `phrase`. */
enum { KEPT_ROWS = 700 };

/* What the speech up to one checkpoint amounts to. */
typedef struct {
    uint64_t serial;             /* differs whenever the rest does; 0 while there is none */
    uint64_t first_row, end_row; /* the first matters only for a focus */
    bool windowed;
    void *state; /* the strategy's, concluded */
    quality_sums sums;
    speech_quality quality;
    float clipped_share;
    trial_side side;
    float vector[MAX_EMBEDDING]; /* the embedding, or else a mixture's colour and zeros */
    probe query;                 /* of an embedding */
    voice_list heard;
    int voice;      /* which of those it is of */
    bool of_parts;  /* and not of the state */
    part_set parts; /* then */
} evidence;

/* The last voiceprint that was tried, so that reading a result again costs nothing. */
typedef struct {
    bool prepared;
    uint64_t checksum, serial;
    vector_store row;
    claim_summary *summary;
    trial attempt;
} last_claim;

typedef struct {
    double clipped_seconds, speech_frames;
} clipping_tally;

struct spkv_session {
    engine core;
    frontend *front;
    speech_gate gate;
    bool finished;
    uint32_t earlier_utterances;
    uint64_t earlier_frames, samples; /* before this utterance, and in it */
    int window;                       /* in rows, or 0 */
    int kept;                         /* rows */
    uint64_t dropped;                 /* rows that have left the gate */
    int fed;                          /* rows of the gate that the strategy has had */
    void *state;
    quality_sums sums;
    speech_gate sample;    /* up to a segment of what was fed, kept for the foil */
    part_list *parts;      /* NULL unless voices are sorted */
    int voice;             /* the one to gather; 0 between calls */
    follower *follow;      /* NULL without the option */
    uint64_t spoken_frame; /* the latest of a voice that is not ignored; UINT64_MAX after a lapse */
    uint32_t earlier_turns; /* that have been forgotten, and had their tries */
    /* In all, and for each of the latest checkpoints. */
    clipping_tally clipping, recent_clipping[CLIPPING_TALLIES];
    bool earlier_talkers;     /* an earlier utterance's channels held different ones */
    double clipped_before[2]; /* the front end's count, one and two batches ago */
    uint64_t serials;
    evidence seen;
    evidence *aside; /* the gathered evidence while `seen` is a focus, or else the last focus */
    bool focused;
    phrase_listener *listener; /* NULL until one is needed */
    last_claim last;
    session_foil *foil; /* NULL until one is needed */
    void *payload;      /* room for one; without embeddings, made at the first take */
};

spkv_status spkv_session_make(const engine *core, const spkv_audio_format *format,
                              spkv_session **session, spkv_error *error);
/* What the front end calls with its frames; `receiver` is a session that is not finished. */
void spkv_session_take_batch(void *receiver, const frame_batch *batch);
/* Feeds those rows of the gate. `state` and `parts` can be NULL. */
void spkv_session_feed_rows(const spkv_session *session, void *state, part_list *parts,
                            quality_sums *sums, int first, int end);
/* Of the parts that have been fed, without running the strategy. */
voice_list spkv_session_fed_voices(const spkv_session *session);
/* In the checkpoints that those rows of the gate touch. */
clipping_tally spkv_session_clipping(const spkv_session *session, int first, int end);

static inline int whole_checkpoints(int rows) { return rows / CHECKPOINT * CHECKPOINT; }

/* Brings `seen` up to the latest checkpoint. */
spkv_status spkv_session_gather(spkv_session *session, spkv_error *error);
/* The same for a session that must be finished, and with `whole` for all of it despite a window. */
spkv_status spkv_session_gather_final(spkv_session *session, bool whole, spkv_error *error);
/* Makes `seen` the evidence of just those rows of the gate, until a gathering or the call below. */
spkv_status spkv_session_focus(spkv_session *session, int first, int end, spkv_error *error);
void spkv_session_unfocus(spkv_session *session);
/* Writes the evidence's payload. */
spkv_status spkv_session_payload(const spkv_session *session, void *payload, spkv_error *error);
/* Of all the speech so far, without running the strategy. */
speech_quality spkv_session_quality(const spkv_session *session);
bool spkv_session_mixes_talkers(const spkv_session *session);
float spkv_session_clipped_share(const spkv_session *session);
/* The evidence's side of a trial, under a cohort that need not be the session's. */
trial_side spkv_session_side(const spkv_session *session, const vector_table *cohort);
/* Some of the rows that the evidence rests on, or all if they are few. Returns the count. */
int spkv_session_sample(const spkv_session *session, spkv_frames samples[MOST_FOIL_SEGMENTS]);

/* How many voices a claim is tried against, one at a time. */
static inline int spkv_session_voices(const spkv_session *session) {
    bool any = session->core.settings[SETTING_VOICES] == VOICES_ANY;
    return any ? MAX(session->seen.heard.count, 1) : 1;
}

#endif
