/* Clustering made-up embeddings, and failing each allocation of a diarizer in turn. */
#include "base/memory.h"
#include "conversation/clustering.h"
#include "retried.h"
#include "scoring/cosines.h"

enum { DIMENSION = 128, MOST_VOICES = 40 };

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);

void *__wrap_calloc(size_t count, size_t size) {
    return allocation_fails() ? NULL : __real_calloc(count, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* A network's traits, beside a voice of size 1. */
typedef struct {
    double noise, common;
} traits;

static void assert_recovers(int voices, int count, int wanted, traits kind) {
    uint64_t seed = (uint64_t)voices * 1000 + (uint64_t)count;
    static double centres[MOST_VOICES][DIMENSION];
    for (int v = 0; v < voices; v++)
        for (int i = 0; i < DIMENSION; i++) centres[v][i] = uniform(&seed, -1, 1) + kind.common;
    piece *pieces = scratch((size_t)count, sizeof *pieces);
    float *vectors = scratch((size_t)count, sizeof(float) * DIMENSION);
    for (int p = 0; p < count; p++) {
        float *vector = vectors + p * DIMENSION;
        pieces[p] = (piece){.seconds = (float)uniform(&seed, 0.5, 1.5), .vector = vector};
        double noise = kind.noise / sqrtf(pieces[p].seconds);
        for (int i = 0; i < DIMENSION; i++)
            vector[i] = (float)(centres[p / 6 % voices][i] + noise * uniform(&seed, -1, 1));
        assert_true(spkv_normalise(vector, DIMENSION));
    }
    assert_int_equal(spkv_cluster(pieces, count, DIMENSION, wanted), voices);
    int wrong = 0;
    for (int p = 0; p < count; p++) wrong += pieces[p].speaker != p / 6 % voices;
    assert_in_range(wrong, 0, count / 50);
}

static void the_count_suits_networks_whose_cosines_differ(void **state) {
    (void)state;
    /* One voice's pieces have cosines of about 0.25, 0.45, 0.75 and 0.92. In the last, those of
     * different voices have 0.87. */
    const traits kinds[] = {{1.7, 0}, {1.1, 0}, {0.6, 0}, {1.1, 2.2}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        for (int voices = 1; voices <= 4; voices++) assert_recovers(voices, 48, 0, kinds[i]);
}

static void long_recordings_keep_their_speakers(void **state) {
    (void)state;
    traits usual = {1.1, 0};
    assert_recovers(1, 1000, 0, usual);
    assert_recovers(3, 1000, 3, usual);
    /* So many groups that some are joined before the end. */
    assert_recovers(MOST_VOICES, 2000, 0, usual);
    assert_recovers(MOST_VOICES, 2000, MOST_VOICES, usual);
}

static void a_diarizer_survives_each_failed_allocation(void **state) {
    (void)state;
    sound clip = joined(joined(speech(READER, 0), speech(CARD_PLAYER, 4)), speech(CARD_PLAYER, 1));
    spkv_audio_format format = format_of(clip);
    spkv_diarizer *diarizer;
    spkv_session *session;
    uint32_t speakers;
    uint64_t turns;
    RETRIED(spkv_diarizer_create, NULL, &format, 2, &diarizer)
    RETRIED(spkv_diarizer_feed, diarizer, clip.samples, clip.count)
    RETRIED(spkv_diarizer_finish, diarizer, &speakers, &turns)
    RETRIED(spkv_diarizer_session, diarizer, 1, &session)
    assert_true(speakers == 2 && turns == 2 && failures > 30);
    spkv_diarizer_free(diarizer);
    spkv_session_free(session);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_count_suits_networks_whose_cosines_differ),
        cmocka_unit_test(long_recordings_keep_their_speakers),
        cmocka_unit_test(a_diarizer_survives_each_failed_allocation)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
