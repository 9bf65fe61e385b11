#include "speaker/passphrase.h"

#include <math.h>

#include "speaker/session.h"

enum {
    MARGIN_STEPS = 10,      /* of quiet on each side, as the gate keeps */
    EDGE_STEPS = 5,         /* a phrase's rows are rounded to this, so that claims share evidence */
    LEAST_OTHER_STEPS = 15, /* less speech than this is no word */
    LEAST_STEPS_AFTER = 5   /* or the phrase may not have ended yet */
};

_Static_assert(KEPT_ROWS + CHECKPOINT <= MOST_STEPS * STEP_ROWS, "a track holds the kept rows");

/* PHRASE_REVISION freezes these. Noise lowers the likenesses of owners and strangers alike, each by
 * its DROP times noisiness(). */
#define CLEAN_DB 30.0F
#define NOISY_DB 15.0F
#define SAME_WORDS 0.75F
#define SAME_WORDS_DROP 0.1F
/* Likenesses that leave the ratio as it was. Strangers near the threshold mostly have less. */
#define NEUTRAL_WORDS 0.85F
#define NEUTRAL_WORDS_DROP 0.07F
#define NEUTRAL_VOICE 0.5F
#define NEUTRAL_VOICE_DROP 0.2F
#define WORDS_WEIGHT 5.0F
#define VOICE_WEIGHT 8.0F

/* From 0 to 1: how much noisier the test is than something of that SNR. */
static float noisiness(float snr_db, float other_snr_db) {
    float excess = (MIN(other_snr_db, CLEAN_DB) - snr_db) / (CLEAN_DB - NOISY_DB);
    return CLAMP(excess, 0.0F, 1.0F);
}

spkv_status spkv_passphrase_listen(spkv_session *session, bool windowed, phrase_listener **listener,
                                   spkv_error *error) {
    const engine *core = &session->core;
    if (!session->listener) {
        TRY(spkv_bands_check(&core->model->features, error));
        if (!(session->listener = spkv_alloc(1, sizeof *session->listener)))
            return FAIL_MEMORY(error);
        spkv_sounds_init(&session->listener->describer, &core->model->features,
                         core->context.kernels);
        session->listener->aligner.kernels = core->context.kernels;
    }
    phrase_listener *own = *listener = session->listener;
    int end = session->gate.settled;
    int first = MAX(end - (windowed ? MIN(session->window, KEPT_ROWS) : MOST_STEPS * STEP_ROWS), 0);
    uint64_t first_row = session->dropped + (uint64_t)first;
    uint64_t end_row = session->dropped + (uint64_t)end;
    if (own->first_row == first_row && own->end_row == end_row) return SPKV_OK;
    frame_rows rows = spkv_gate_rows(&session->gate, first, end - first);
    spkv_sounds_describe(&own->describer, &rows, &own->track);
    quality_sums sums = {0};
    spkv_quality_add(&sums, &rows, &core->model->features);
    own->snr_db = spkv_quality(&sums).snr_db;
    own->track.lacks_start = first_row > 0;
    own->first_row = first_row;
    own->end_row = end_row;
    return SPKV_OK;
}

static spkv_status focus_on(spkv_session *session, const phrase_listener *listener,
                            const phrase_match *match, spkv_error *error) {
    const sound_track *track = &listener->track;
    int first = match->first / EDGE_STEPS * EDGE_STEPS;
    int end = MIN(ROUND_UP(match->end, EDGE_STEPS), track->count);
    float heard = session->seen.quality.seconds * FRAMES_PER_SECOND / STEP_ROWS;
    bool alone = heard < (float)(spkv_sounds_speech(track, first, end) + LEAST_OTHER_STEPS);
    /* A running session's evidence stops at a checkpoint, and so may lack the phrase. */
    if (alone && session->finished) return SPKV_OK;
    for (int i = 0; i < MARGIN_STEPS; i++) {
        first -= first > 0 && !track->speech[first - 1];
        end += end < track->count && !track->speech[end];
    }
    int origin = (int)(listener->first_row - session->dropped);
    return spkv_session_focus(session, origin + first * STEP_ROWS, origin + end * STEP_ROWS, error);
}

static spkv_status find(spkv_session *session, const phrase_pattern *phrase, phrase_match *match,
                        bool *found, spkv_error *error) {
    phrase_listener *listener;
    spkv_session_unfocus(session);
    if (((int)phrase->count * SOUND_STEPS + MARGIN_STEPS) * STEP_ROWS > session->kept)
        return FAIL(error, SPKV_ERROR_MISMATCH,
                    "to hear so long a pass phrase, strategy '%s' needs the option 'phrase'",
                    session->core.strategy.name);
    TRY(spkv_passphrase_listen(session, session->seen.windowed, &listener, error));
    *match = spkv_pattern_find(phrase, &listener->track, &listener->aligner);
    *found = match->words >= SAME_WORDS - SAME_WORDS_DROP * noisiness(listener->snr_db, CLEAN_DB) &&
             (session->finished || match->end + LEAST_STEPS_AFTER <= listener->track.count);
    if (!*found) return SPKV_OK;
    TRY(focus_on(session, listener, match, error));
    *found = session->seen.quality.seconds > 0;
    if (!*found) spkv_session_unfocus(session);
    return SPKV_OK;
}

spkv_status spkv_passphrase_focus(spkv_session *session, const phrase_pattern *phrase,
                                  spkv_error *error) {
    phrase_match match;
    bool found;
    return phrase ? find(session, phrase, &match, &found, error) : SPKV_OK;
}

/* What the alignment adds to the log-likelihood ratio. */
static double aligned_evidence(float words, float voice, const trial *attempt) {
    /* Noise that the two sides share makes strangers more alike, and so gets no allowance. */
    float noise = noisiness(attempt->test.snr_db, attempt->enrolled.snr_db);
    return WORDS_WEIGHT * (words - NEUTRAL_WORDS + NEUTRAL_WORDS_DROP * noise) +
           VOICE_WEIGHT * (voice - NEUTRAL_VOICE + NEUTRAL_VOICE_DROP * noise);
}

static spkv_status try_evidence(spkv_session *session, const claim *claimed, float raw_score,
                                trial *attempt, spkv_error *error) {
    phrase_match match;
    bool found, refocused = session->focused;
    const phrase_pattern *phrase = phrase_in(claimed->summary, &session->core);
    TRY(find(session, phrase, &match, &found, error));
    if (refocused || session->focused) TRY(spkv_claim_score(session, claimed, &raw_score, error));
    TRY(spkv_claim_voice_trial(session, claimed, raw_score, attempt, error));
    if (!found) attempt->test.seconds = 0;
    if (!session->core.calibration) return SPKV_OK;
    /* It goes into the score, so that the scores and the ratio rank trials alike. */
    const score_map *map = &session->core.calibration->map;
    trial higher = *attempt;
    higher.score += 1;
    double slope = spkv_map_llr(map, &higher) - spkv_map_llr(map, attempt);
    float voice = spkv_pattern_voice(phrase, &session->listener->track, &match);
    if (slope > 1e-6)
        attempt->score += (float)(aligned_evidence(match.words, voice, attempt) / slope);
    return SPKV_OK;
}

spkv_status spkv_passphrase_trial(spkv_session *session, const claim *claimed, float raw_score,
                                  trial *attempt, spkv_error *error) {
    bool was_focused = session->focused;
    spkv_status status = try_evidence(session, claimed, raw_score, attempt, error);
    if (!was_focused) spkv_session_unfocus(session);
    return status;
}
