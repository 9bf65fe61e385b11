/* Trying a session against everyone in a gallery. */
#include <math.h>
#include <string.h>

#include "speaker/gallery.h"
#include "speaker/session.h"

enum { SEARCH_BLOCK = 1024 };

static void decide(const spkv_session *session, const spkv_gallery *gallery, size_t candidates,
                   spkv_result *result) {
    size_t index = (size_t)result->index;
    const cohort_statistics *norms = gallery->norms.data;
    spkv_session_decide(session, &member_at(gallery, index)->quality,
                        norms ? norms[index] : (cohort_statistics){0}, candidates, result);
}

typedef struct {
    size_t first, count;
    float raw_scores[SEARCH_BLOCK], scores[SEARCH_BLOCK];
} scored_block;

/* Moves on to the block after this one, which starts as zeros. */
static spkv_status score_next(const spkv_gallery *gallery, spkv_session *session,
                              scored_block *block, spkv_error *error) {
    size_t first = block->first += block->count;
    size_t count = block->count = MIN(gallery->count - first, (size_t)SEARCH_BLOCK);
    if (gallery->core.plan.embedding) {
        const cohort_statistics *norms = (const cohort_statistics *)gallery->norms.data + first;
        cohort_statistics own = session->seen.norm;
        spkv_cosines(&gallery->vectors.table, session->core.context.kernels, first, count,
                     &session->seen.query, block->raw_scores);
        for (size_t i = 0; i < count; i++)
            block->scores[i] = as_norm(block->raw_scores[i], norms[i], own);
        return spkv_engine_report(
            &gallery->core, spkv_all_finite(block->scores, count) ? SPKV_OK : SPKV_ERROR_DAMAGED,
            error);
    }
    for (size_t i = 0; i < count; i++) {
        TRY(spkv_session_score(session, voiceprint_at(gallery, first + i), error));
        block->scores[i] = block->raw_scores[i] = (float)session->last.score;
    }
    return SPKV_OK;
}

static spkv_status begin_search(spkv_session *session, const spkv_gallery *gallery,
                                spkv_error *error) {
    REQUIRE(session != NULL && gallery != NULL);
    TRY(spkv_engine_check_same(&gallery->core, &session->core, error));
    if (!spkv_vectors_equal(spkv_engine_cohort(&gallery->core), spkv_engine_cohort(&session->core)))
        return FAIL(error, SPKV_ERROR_MISMATCH,
                    "the session and the gallery have different calibrations");
    return spkv_session_gather(session, error);
}

static spkv_result *result_at(spkv_result *results, size_t index) {
    return ELEMENT_AT(results, index);
}

static void take_scores(spkv_result *result, const scored_block *block, size_t i) {
    result->index = block->first + i;
    result->raw_score = block->raw_scores[i];
    result->score = block->scores[i];
}

spkv_status spkv_session_verify_each(spkv_session *session, const spkv_gallery *gallery,
                                     spkv_result *results, uint64_t capacity, spkv_error *error) {
    REQUIRE(capacity >= spkv_gallery_count(gallery));
    if (capacity) REQUIRE_STRUCT(results);
    TRY(begin_search(session, gallery, error));
    spkv_result blank = spkv_session_describe(session);
    for (blank.index = 0; blank.index < gallery->count; blank.index++)
        spkv_result_store(results, (size_t)blank.index, &blank);
    scored_block block = {0};
    while (blank.speech_seconds > 0 && block.first + block.count < gallery->count) {
        TRY(score_next(gallery, session, &block, error));
        for (size_t i = 0; i < block.count; i++)
            take_scores(result_at(results, block.first + i), &block, i);
    }
    for (size_t i = 0; blank.speech_seconds > 0 && i < gallery->count; i++)
        decide(session, gallery, 1, result_at(results, i));
    return SPKV_OK;
}

static bool is_worse(const spkv_result *a, const spkv_result *b) {
    return a->score < b->score || (a->score == b->score && a->index > b->index);
}

/* The best so far are kept as a heap with the worst of them first. Puts `moved` in its place. */
static void replace_worst(spkv_result *heap, size_t count, spkv_result moved) {
    size_t hole = 0;
    for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && is_worse(result_at(heap, child + 1), result_at(heap, child));
        if (!is_worse(result_at(heap, child), &moved)) break;
        memcpy(result_at(heap, hole), result_at(heap, child), heap->size);
    }
    spkv_result_store(heap, hole, &moved);
}

static spkv_status rank(spkv_session *session, const spkv_gallery *gallery, spkv_result candidate,
                        spkv_result *best, size_t count, spkv_error *error) {
    candidate.score = -INFINITY;
    for (size_t i = 0; i < count; i++) spkv_result_store(best, i, &candidate);
    scored_block block = {0};
    while (block.first + block.count < gallery->count) {
        TRY(score_next(gallery, session, &block, error));
        float worst = (float)best->score;
        int better = 0;
        for (size_t i = 0; i < block.count; i++) better |= block.scores[i] > worst;
        for (size_t i = 0; better && i < block.count; i++) {
            if (block.scores[i] <= best->score) continue;
            take_scores(&candidate, &block, i);
            replace_worst(best, count, candidate);
        }
    }
    while (--count) {
        spkv_result worst, last;
        READ_STRUCT(&worst, best);
        READ_STRUCT(&last, result_at(best, count));
        replace_worst(best, count, last);
        spkv_result_store(best, count, &worst);
    }
    return SPKV_OK;
}

spkv_status spkv_session_identify(spkv_session *session, const spkv_gallery *gallery,
                                  spkv_result *results, uint64_t capacity, uint64_t *count,
                                  spkv_error *error) {
    REQUIRE(count != NULL && capacity > 0);
    REQUIRE_STRUCT(results);
    *count = 0;
    results->decision = SPKV_UNDECIDED;
    TRY(begin_search(session, gallery, error));
    if (!gallery->count) return FAIL(error, SPKV_ERROR_NOT_FOUND, "nobody is enrolled");
    spkv_result blank = spkv_session_describe(session);
    if (blank.speech_seconds == 0) {
        spkv_result_store(results, 0, &blank);
        *count = 1;
        return SPKV_OK;
    }
    size_t ranked = (size_t)MIN(capacity, gallery->count);
    TRY(rank(session, gallery, blank, results, ranked, error));
    for (size_t i = 0; i < ranked; i++) {
        spkv_result *result = result_at(results, i);
        decide(session, gallery, gallery->count, result);
        if (i && result->decision == SPKV_ACCEPT) result->decision = SPKV_REJECT;
    }
    *count = ranked;
    return SPKV_OK;
}
