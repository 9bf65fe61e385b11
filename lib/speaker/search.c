/* Trying a session against a gallery: everyone in turn, the best few, or as peers of one claim. */
#include <math.h>

#include "calibration/peers.h"
#include "speaker/decision.h"
#include "speaker/gallery.h"

/* Beyond this, a search shows more of its own tail than a calibration's speakers can. */
enum { SEARCH_BLOCK = 1024, LARGE_GALLERY = 2 * TAIL_PEERS };

#define BELOW_ANY_SCORE 1000.0F

typedef struct {
    size_t index;
    float raw_score, score;
} match;

/* One pass over a gallery. */
typedef struct {
    spkv_session *session;
    const spkv_gallery *gallery;
    size_t first, count; /* of the latest block */
    float raw_scores[SEARCH_BLOCK], scores[SEARCH_BLOCK];
    match peers[MOST_PEERS]; /* an even sample */
    size_t peer_count;
} search;

static const member_rows *members_of(const spkv_gallery *gallery) { return &gallery->members.rows; }

static spkv_status begin_search(spkv_session *session, const spkv_gallery *gallery,
                                spkv_error *error) {
    TRY(spkv_engine_check_same(&gallery->core, &session->core, error));
    if (!spkv_vectors_equal(spkv_engine_cohort(&gallery->core), spkv_engine_cohort(&session->core)))
        return FAIL(error, SPKV_ERROR_MISMATCH,
                    "the session and the gallery have different calibrations");
    return spkv_session_gather(session, error);
}

static size_t peers_in(const spkv_gallery *gallery) {
    return MIN(members_of(gallery)->count, (size_t)MOST_PEERS);
}

static size_t peer_index(const spkv_gallery *gallery, size_t peer) {
    return (size_t)((uint64_t)peer * members_of(gallery)->count / peers_in(gallery));
}

static spkv_status score_member(const search *pass, size_t index, float *raw_score,
                                spkv_error *error) {
    claim member = spkv_rows_claim(members_of(pass->gallery), index);
    return spkv_claim_score(pass->session, &member, raw_score, error);
}

static spkv_status score_block(search *pass, spkv_error *error) {
    const spkv_gallery *gallery = pass->gallery;
    const evidence *seen = &pass->session->seen;
    if (!gallery->core.plan.embedding) {
        for (size_t i = 0; i < pass->count; i++) {
            TRY(score_member(pass, pass->first + i, &pass->raw_scores[i], error));
            pass->scores[i] = pass->raw_scores[i];
        }
        return SPKV_OK;
    }
    const cohort_statistics *norms = cell_of(members_of(gallery), COLUMN_NORM, pass->first);
    cohort_statistics own = statistics_of(&seen->side);
    spkv_cosines(&members_of(gallery)->vectors, pass->session->core.context.kernels, pass->first,
                 pass->count, &seen->query, pass->raw_scores);
    for (size_t i = 0; i < pass->count; i++)
        pass->scores[i] = as_norm(pass->raw_scores[i], norms[i], own);
    bool finite = spkv_all_finite(pass->scores, pass->count);
    return spkv_engine_report(&gallery->core, finite ? SPKV_OK : SPKV_ERROR_DAMAGED, error);
}

static match match_at(const search *pass, size_t i) {
    return (match){pass->first + i, pass->raw_scores[i], pass->scores[i]};
}

static bool has_more(const search *pass) {
    return pass->first + pass->count < members_of(pass->gallery)->count;
}

static spkv_status next_block(search *pass, spkv_error *error) {
    const spkv_gallery *gallery = pass->gallery;
    pass->first += pass->count;
    pass->count = MIN(members_of(gallery)->count - pass->first, (size_t)SEARCH_BLOCK);
    TRY(score_block(pass, error));
    while (pass->peer_count < peers_in(gallery)) {
        size_t place = peer_index(gallery, pass->peer_count) - pass->first;
        if (place >= pass->count) break;
        pass->peers[pass->peer_count++] = match_at(pass, place);
    }
    return SPKV_OK;
}

static spkv_status trial_of(const search *pass, size_t index, float raw_score, trial *attempt,
                            spkv_error *error) {
    claim member = spkv_rows_claim(members_of(pass->gallery), index);
    return spkv_claim_trial(pass->session, &member, raw_score, attempt, error);
}

/* Of the voices alone, which are what the calibration knows the usual level of. */
static spkv_status ratios_of(const search *pass, const match *matches, size_t count, float *llrs,
                             spkv_error *error) {
    for (size_t i = 0; i < count; i++) {
        trial attempt;
        claim member = spkv_rows_claim(members_of(pass->gallery), matches[i].index);
        TRY(spkv_claim_voice_trial(pass->session, &member, matches[i].raw_score, &attempt, error));
        llrs[i] = (float)spkv_map_llr(&pass->session->core.calibration->map, &attempt);
    }
    return SPKV_OK;
}

static spkv_status find_peer_level(const search *pass, float *level, spkv_error *error) {
    float llrs[MOST_PEERS];
    size_t count = pass->session->core.calibration ? pass->peer_count : 0;
    TRY(ratios_of(pass, pass->peers, count, llrs, error));
    *level = spkv_peer_level(llrs, count);
    return SPKV_OK;
}

/* A claim among peers, or else a search with room for its matches. */
typedef struct {
    const spkv_gallery *gallery;
    const spkv_voiceprint *voiceprint;
    uint64_t capacity, *count;
} gallery_question;

static spkv_status verify_among(spkv_session *session, const void *question, spkv_result *result,
                                spkv_error *error) {
    const gallery_question *asked = question;
    const spkv_gallery *peers = asked->gallery;
    TRY(begin_search(session, peers, error));
    search pass = {session, peers};
    if (session->seen.quality.seconds > 0 && members_of(peers)->count >= LEAST_PEERS)
        pass.peer_count = peers_in(peers);
    for (size_t i = 0; i < pass.peer_count; i++) {
        pass.peers[i].index = peer_index(peers, i);
        TRY(score_member(&pass, pass.peers[i].index, &pass.peers[i].raw_score, error));
    }
    float level;
    TRY(find_peer_level(&pass, &level, error));
    return spkv_session_judge(session, asked->voiceprint, level, result, error);
}

static spkv_result *result_at(spkv_result *results, size_t index) {
    return ELEMENT_AT(results, index);
}

static void store_result(spkv_result *results, size_t index, const spkv_result *result) {
    result_at(results, index)->size = results->size;
    WRITE_STRUCT(result_at(results, index), result);
}

/* Until it is decided, a caller's result is the room for its match. */
static void put_match(spkv_result *result, match found) {
    result->index = found.index;
    result->raw_score = found.raw_score;
    result->score = found.score;
}

static match match_in(const spkv_result *result) {
    return (match){(size_t)result->index, (float)result->raw_score, (float)result->score};
}

/* The decisions are left for last, so that a failure leaves no accept behind. */
static spkv_status decide_matches(const search *pass, const spkv_result *blank, verdict_rule rule,
                                  spkv_result *results, size_t count, spkv_error *error) {
    for (size_t i = 0; i < count; i++) {
        match found = match_in(result_at(results, i));
        trial attempt;
        spkv_status status = trial_of(pass, found.index, found.raw_score, &attempt, error);
        while (status != SPKV_OK && i) result_at(results, --i)->decision = SPKV_UNDECIDED;
        TRY(status);
        spkv_result result = *blank;
        spkv_session_decide(pass->session, &attempt, rule, &result);
        result.index = found.index;
        store_result(results, i, &result);
    }
    return SPKV_OK;
}

static spkv_status verify_each(spkv_session *session, const spkv_gallery *gallery,
                               spkv_result *results, uint64_t capacity, spkv_error *error) {
    if (capacity < members_of(gallery)->count)
        return FAIL(error, SPKV_ERROR_ARGUMENT, "the capacity is less than the gallery's count");
    TRY(begin_search(session, gallery, error));
    spkv_result blank = spkv_session_describe(session);
    for (blank.index = 0; blank.index < members_of(gallery)->count; blank.index++)
        store_result(results, (size_t)blank.index, &blank);
    if (blank.speech_seconds == 0) return SPKV_OK;
    search pass = {session, gallery};
    while (has_more(&pass)) {
        TRY(next_block(&pass, error));
        for (size_t i = 0; i < pass.count; i++)
            put_match(result_at(results, pass.first + i), match_at(&pass, i));
    }
    float level;
    TRY(find_peer_level(&pass, &level, error));
    return decide_matches(&pass, &blank, spkv_session_rule(session, 1, level), results,
                          members_of(gallery)->count, error);
}

/* Gives each member the best of the session's voices, after verify_each has tried the first. */
static spkv_status try_other_voices(spkv_session *session, const spkv_gallery *gallery,
                                    spkv_result *results, spkv_error *error) {
    size_t count = members_of(gallery)->count;
    int voices = spkv_session_voices(session);
    if (voices == 1 || !count) return SPKV_OK;
    spkv_result *others = spkv_alloc(count, sizeof *others);
    spkv_status status = others ? SPKV_OK : FAIL_MEMORY(error);
    if (others) others->size = sizeof *others;
    while (status == SPKV_OK && ++session->voice < voices) {
        status = verify_each(session, gallery, others, count, error);
        for (size_t i = 0; status == SPKV_OK && i < count; i++)
            if (spkv_result_is_better(&others[i], result_at(results, i)))
                store_result(results, i, &others[i]);
    }
    session->voice = 0;
    for (size_t i = 0; status != SPKV_OK && i < count; i++)
        result_at(results, i)->decision = SPKV_UNDECIDED;
    spkv_free(others);
    return status;
}

static bool is_worse(match a, match b) {
    return a.score < b.score || (a.score == b.score && a.index > b.index);
}

/* The best so far are kept as a heap with the worst of them first. Puts `moved` in its place. */
static void replace_worst(spkv_result *heap, size_t count, match moved) {
    size_t hole = 0;
    for (size_t child = 1; child < count; child = 2 * hole + 1) {
        if (child + 1 < count &&
            is_worse(match_in(result_at(heap, child + 1)), match_in(result_at(heap, child))))
            child++;
        if (!is_worse(match_in(result_at(heap, child)), moved)) break;
        put_match(result_at(heap, hole), match_in(result_at(heap, child)));
        hole = child;
    }
    put_match(result_at(heap, hole), moved);
}

/* A member with a pass phrase ranks by its whole trial, and last if the words are not its own. */
static spkv_status rank_by_phrases(search *pass, spkv_error *error) {
    for (size_t i = 0; i < pass->count; i++) {
        trial attempt;
        TRY(trial_of(pass, pass->first + i, pass->raw_scores[i], &attempt, error));
        pass->scores[i] =
            normalised_score(&attempt) - (lacks_phrase(&attempt) ? BELOW_ANY_SCORE : 0);
    }
    return SPKV_OK;
}

/* Leaves the best `count` matches in `best`, in order. */
static spkv_status rank(search *pass, spkv_result *best, size_t count, spkv_error *error) {
    for (size_t i = 0; i < count; i++) put_match(result_at(best, i), (match){0, 0, -INFINITY});
    while (has_more(pass)) {
        TRY(next_block(pass, error));
        if (pass->gallery->core.settings[SETTING_PHRASE]) TRY(rank_by_phrases(pass, error));
        float worst = (float)best->score;
        int better = 0;
        for (size_t i = 0; i < pass->count; i++) better |= pass->scores[i] > worst;
        for (size_t i = 0; better && i < pass->count; i++)
            if (pass->scores[i] > best->score) replace_worst(best, count, match_at(pass, i));
    }
    while (--count) {
        match worst = match_in(best);
        replace_worst(best, count, match_in(result_at(best, count)));
        put_match(result_at(best, count), worst);
    }
    return SPKV_OK;
}

/* `best` holds the first match and at least TAIL_PEERS more. */
static spkv_status follow_tail(const search *pass, spkv_result *best, verdict_rule *rule,
                               spkv_error *error) {
    match runners_up[TAIL_PEERS];
    float llrs[TAIL_PEERS];
    for (size_t i = 0; i < TAIL_PEERS; i++) runners_up[i] = match_in(result_at(best, i + 1));
    TRY(ratios_of(pass, runners_up, TAIL_PEERS, llrs, error));
    double tail = spkv_tail_threshold(llrs, TAIL_PEERS, members_of(pass->gallery)->count,
                                      spkv_session_rate(pass->session));
    double least = spkv_session_rule(pass->session, LARGE_GALLERY, -INFINITY).accept_from;
    rule->accept_from = fmax(least, tail - rule->penalty);
    return SPKV_OK;
}

static spkv_status find_best(search *pass, spkv_result *results, size_t wanted, verdict_rule *rule,
                             spkv_error *error) {
    size_t members = members_of(pass->gallery)->count;
    bool large = members > LARGE_GALLERY && pass->session->core.calibration;
    spkv_result own[TAIL_PEERS + 1];
    own->size = sizeof *own;
    spkv_result *best = large && wanted < COUNT_OF(own) ? own : results;
    TRY(rank(pass, best, best == own ? COUNT_OF(own) : wanted, error));
    for (size_t i = 0; best == own && i < wanted; i++)
        put_match(result_at(results, i), match_in(&own[i]));
    float level;
    TRY(find_peer_level(pass, &level, error));
    *rule = spkv_session_rule(pass->session, members, level);
    return large ? follow_tail(pass, best, rule, error) : SPKV_OK;
}

static spkv_status identify(spkv_session *session, const void *question, spkv_result *results,
                            spkv_error *error) {
    const gallery_question *asked = question;
    const spkv_gallery *gallery = asked->gallery;
    uint64_t *count = asked->count;
    *count = 0;
    TRY(begin_search(session, gallery, error));
    if (!members_of(gallery)->count) return FAIL(error, SPKV_ERROR_NOT_FOUND, "nobody is enrolled");
    spkv_result blank = spkv_session_describe(session);
    if (blank.speech_seconds == 0) {
        store_result(results, 0, &blank);
        *count = 1;
        return SPKV_OK;
    }
    size_t wanted = (size_t)MIN(asked->capacity, members_of(gallery)->count);
    search pass = {session, gallery};
    verdict_rule rule;
    TRY(find_best(&pass, results, wanted, &rule, error));
    TRY(decide_matches(&pass, &blank, rule, results, wanted, error));
    for (size_t i = 1; i < wanted; i++)
        if (result_at(results, i)->decision == SPKV_ACCEPT)
            result_at(results, i)->decision = SPKV_REJECT;
    *count = wanted;
    return SPKV_OK;
}

/* All of the above holds the gallery's lock and works in rows, which move when it changes. */
static void name_members(const spkv_gallery *gallery, spkv_result *results, size_t count) {
    for (size_t i = 0; i < count; i++) {
        spkv_result *result = result_at(results, i);
        result->index = spkv_roster_index(&gallery->members, (size_t)result->index);
    }
}

spkv_status spkv_session_verify_among(spkv_session *session, const spkv_voiceprint *voiceprint,
                                      const spkv_gallery *peers, spkv_result *result,
                                      spkv_error *error) {
    REQUIRE_STRUCT(result);
    result->decision = SPKV_UNDECIDED;
    REQUIRE(session != NULL && peers != NULL);
    lock_shared(&peers->lock);
    spkv_status status = spkv_session_ask(session, verify_among,
                                          &(gallery_question){peers, voiceprint}, result, error);
    unlock(&peers->lock);
    return status;
}

spkv_status spkv_session_verify_each(spkv_session *session, const spkv_gallery *gallery,
                                     spkv_result *results, uint64_t capacity, spkv_error *error) {
    REQUIRE(session != NULL && gallery != NULL);
    if (capacity) REQUIRE_STRUCT(results);
    lock_shared(&gallery->lock);
    spkv_status status = verify_each(session, gallery, results, capacity, error);
    if (status == SPKV_OK) status = try_other_voices(session, gallery, results, error);
    if (status == SPKV_OK) name_members(gallery, results, members_of(gallery)->count);
    unlock(&gallery->lock);
    return status;
}

spkv_status spkv_session_identify(spkv_session *session, const spkv_gallery *gallery,
                                  spkv_result *results, uint64_t capacity, uint64_t *count,
                                  spkv_error *error) {
    REQUIRE(count != NULL && capacity > 0);
    REQUIRE_STRUCT(results);
    *count = 0;
    results->decision = SPKV_UNDECIDED;
    REQUIRE(session != NULL && gallery != NULL);
    lock_shared(&gallery->lock);
    gallery_question asked = {gallery, NULL, capacity, count};
    spkv_status status = spkv_session_ask(session, identify, &asked, results, error);
    name_members(gallery, results, (size_t)*count);
    unlock(&gallery->lock);
    return status;
}
