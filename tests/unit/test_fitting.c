/* EM, LBG and the score map recover what made-up data was drawn from. */
#include "calibration/fit.h"
#include "calibration/peers.h"
#include "gmm/em.h"
#include "support.h"

static uint64_t seed = 1;

static double normal(void) {
    return sqrt(-2 * log(uniform(&seed, 1e-12, 1))) * cos(uniform(&seed, 0, 2 * M_PI));
}

static void em_and_lbg_find_the_clusters(void **state) {
    (void)state;
    enum { COUNT = 30000 };
    static const double means[3][2] = {{-8, 0}, {0, 9}, {7, -3}}, deviations[3] = {1, 0.8, 1.5},
                        weights[3] = {0.4, 0.3, 0.3};
    float *rows = scratch(2 * (size_t)COUNT, sizeof *rows);
    for (int t = 0; t < COUNT; t++) {
        int k = (t % 10 >= 4) + (t % 10 >= 7);
        for (int d = 0; d < 2; d++)
            rows[2 * t + d] = (float)(means[k][d] + deviations[k] * normal());
    }
    for (int codebook = 0; codebook < 2; codebook++) {
        gmm shape = {.mixtures = 3, .dimension = 2, .bands = 1};
        gmm model = spkv_gmm_place(&shape, scratch(spkv_gmm_floats(&shape), sizeof(float)));
        OK(spkv_em_train, (&(em_job){spkv_kernels(KERNELS_AUTO), rows, COUNT, 2, 1, 40, codebook}),
           &model);
        for (int k = 0; k < 3; k++) {
            int w = 0;
            while (fabs(model.means[2 * w] - means[k][0]) > 0.1) assert_true(++w < 3);
            assert_close(model.means[2 * w + 1], means[k][1], 0.1);
            assert_close(model.weights[w], weights[k], 0.005);
            assert_close(sqrtf(model.variances[2 * w]), deviations[k], 0.1);
        }
    }
}

enum { SPEAKERS = 100, CLAIMS = 20 };

typedef void (*trial_maker)(labelled_trial *next);

/* Sessions of CLAIMS trials, two of them the owner's, with cosines as the default strategy has.
 * Impostors lie about 0.1 with a deviation of 0.1, and owners four deviations higher. */
static trial_set draw(size_t count, uint32_t groups, uint32_t speakers, trial_maker adjust) {
    labelled_trial *trials = scratch(count, sizeof *trials);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t session = i / CLAIMS, speaker = session / groups % speakers;
        uint32_t offset = i % CLAIMS < 2 ? 0 : (uint32_t)uniform(&seed, 1, speakers);
        trial_side side = {3, 35, 0.4F, 0.35F, 0.07F};
        float score = (float)(0.1 + 0.1 * normal() + (offset ? 0 : 0.4));
        trials[i] = (labelled_trial){{score, 0.05F, 0.25F, 3, side, side},
                                     session % groups,
                                     session,
                                     (speaker + offset) % speakers,
                                     speaker};
        if (adjust) adjust(&trials[i]);
    }
    return (trial_set){trials, count, groups, speakers};
}

static double accepted(const score_map *map, trial_set set, uint32_t group, bool owners,
                       double rate) {
    double count = 0, passed = 0;
    for (const labelled_trial *next = set.trials; next < set.trials + set.count; next++) {
        if (next->group != group || is_owner(next) != owners) continue;
        count++;
        passed += spkv_map_llr(map, &next->trial) > spkv_map_threshold(map, rate);
    }
    return passed / count;
}

/* In noise, scores drift upward and spread. */
static void noisy_second_group(labelled_trial *next) {
    if (!next->group) return;
    next->trial.test.snr_db = 5;
    next->trial.score = 2 * next->trial.score + 0.1F;
}

static void the_rate_holds_at_each_quality(void **state) {
    (void)state;
    score_map map;
    EXPECT(SPKV_ERROR_TOO_LITTLE, spkv_map_fit, draw(500, 2, SPEAKERS, NULL), NULL, &map);
    OK(spkv_map_fit, draw(60000, 2, SPEAKERS, noisy_second_group), NULL, &map);
    trial_set fresh = draw(400000, 2, SPEAKERS, noisy_second_group);
    for (uint32_t noisy = 0; noisy < 2; noisy++) {
        assert_close(accepted(&map, fresh, noisy, false, 0.01), 0.01, 0.003);
        /* Beyond what was measured, the rate errs on the safe side. */
        assert_true(accepted(&map, fresh, noisy, false, 1e-4) <= 1e-4);
        /* Two unit normals 4 apart have a ratio of 1 halfway, and its log rises by 4 a unit. */
        trial halfway = fresh.trials[CLAIMS * noisy].trial;
        halfway.score = noisy ? 0.7F : 0.3F;
        assert_close(spkv_map_llr(&map, &halfway), 0, 0.3);
        halfway.score += noisy ? 0.2F : 0.1F;
        assert_close(spkv_map_llr(&map, &halfway), 3.9, 0.5);
    }
}

static void rates_are_vouched_for_by_speakers_and_not_trials(void **state) {
    (void)state;
    score_map map;
    EXPECT(SPKV_ERROR_TOO_LITTLE, spkv_map_fit, draw(20000, 1, 2, NULL), NULL, &map);
    assert_message("pairs of speakers");
    OK(spkv_map_fit, draw(20000, 1, 15, NULL), NULL, &map);
    assert_close(spkv_map_strictest_rate(&map), 0.00316, 1e-5);
    OK(spkv_map_fit, draw(20000, 1, SPEAKERS, NULL), NULL, &map);
    assert_close(spkv_map_strictest_rate(&map), 5.62e-5, 1e-7);
}

/* Each group's channel lifts all of its scores, and its foils' with them. */
static void shared_channel(labelled_trial *next) {
    float lift = 0.1F * (float)next->group;
    next->trial.score += lift;
    next->trial.foil_score += lift + 0.03F * (float)normal();
    next->trial.nearness += lift + 0.03F * (float)normal();
}

static void an_unseen_channel_holds_the_rate_and_costs_others_nothing(void **state) {
    (void)state;
    score_map map;
    OK(spkv_map_fit, draw(60000, 3, SPEAKERS, shared_channel), NULL, &map);
    trial_set fresh = draw(300000, 5, SPEAKERS, shared_channel);
    for (uint32_t group = 0; group < 3; group++)
        assert_close(accepted(&map, fresh, group, false, 0.01), 0.01, 0.004);
    assert_close(accepted(&map, fresh, 3, false, 0.01), 0.01, 0.006);
    /* Owners lie 4 deviations up, and the threshold 2.33. */
    assert_close(accepted(&map, fresh, 0, true, 0.01), 0.953, 0.02);
    assert_true(spkv_map_knows_enrolment(&map, &fresh.trials[CLAIMS].trial));
    assert_false(spkv_map_knows_enrolment(&map, &fresh.trials[4 * CLAIMS].trial));
}

static void trials_without_a_shared_channel_keep_the_guard(void **state) {
    (void)state;
    score_map map, prior;
    OK(spkv_map_fit, draw(30000, 3, SPEAKERS, shared_channel), NULL, &prior);
    OK(spkv_map_fit, draw(20000, 1, SPEAKERS, NULL), &prior, &map);
    assert_close(accepted(&map, draw(150000, 3, SPEAKERS, shared_channel), 2, false, 0.01), 0.01,
                 0.005);
}

/* Nothing but its scores shows that the first group is harder. */
static void hidden_first_group(labelled_trial *next) {
    if (next->group == 0) next->trial.score += 0.2F;
}

static void peers_show_a_site_that_nothing_else_does(void **state) {
    (void)state;
    score_map map;
    OK(spkv_map_fit, draw(40000, 1, SPEAKERS, NULL), NULL, &map);
    trial_set fresh = draw(200000, 2, SPEAKERS, hidden_first_group);
    assert_true(accepted(&map, fresh, 0, false, 0.01) > 0.3);
    double shares[2][2] = {0};
    for (const labelled_trial *first = fresh.trials; first < fresh.trials + fresh.count;
         first += CLAIMS) {
        float llrs[CLAIMS], sorted[CLAIMS];
        for (int i = 0; i < CLAIMS; i++)
            llrs[i] = sorted[i] = (float)spkv_map_llr(&map, &first[i].trial);
        float penalty = site_penalty(&map, spkv_peer_level(sorted, CLAIMS));
        assert_true(penalty >= 0);
        for (int i = 0; i < CLAIMS; i++)
            shares[first->group][i < 2] += llrs[i] - penalty > spkv_map_threshold(&map, 0.01);
    }
    assert_close(shares[0][0] / 90000, 0.02, 0.005);
    assert_close(shares[1][1] / 10000, accepted(&map, fresh, 1, true, 0.01), 0.02);
}

static void a_tail_foretells_the_best_of_many(void **state) {
    (void)state;
    enum { MEMBERS = 1000, SEARCHES = 2000 };
    float *llrs = scratch(MEMBERS, sizeof *llrs);
    double named = 0, thresholds = 0;
    for (int search = 0; search < SEARCHES; search++) {
        size_t count = 0;
        for (int i = 0; i < MEMBERS; i++)
            if ((llrs[count] = (float)normal()) > 0.8) count++;
        spkv_sort_falling(llrs, count);
        double threshold = spkv_tail_threshold(llrs + 1, TAIL_PEERS, MEMBERS, 0.01);
        named += llrs[0] > threshold;
        thresholds += threshold / SEARCHES;
    }
    assert_true(named / SEARCHES <= 0.02);
    /* A unit normal passes 4.26 once in 100,000. */
    assert_close(thresholds, 4.26, 0.3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(em_and_lbg_find_the_clusters),
        cmocka_unit_test(the_rate_holds_at_each_quality),
        cmocka_unit_test(rates_are_vouched_for_by_speakers_and_not_trials),
        cmocka_unit_test(an_unseen_channel_holds_the_rate_and_costs_others_nothing),
        cmocka_unit_test(trials_without_a_shared_channel_keep_the_guard),
        cmocka_unit_test(peers_show_a_site_that_nothing_else_does),
        cmocka_unit_test(a_tail_foretells_the_best_of_many)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
