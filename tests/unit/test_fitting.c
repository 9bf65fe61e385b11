/* EM, LBG and the score map recover what made-up data was drawn from. */
#include "calibration/score_map.h"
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

/* Impostors drift upward and spread in noise, and the second group scores higher throughout. */
static labelled_trial draw(size_t index) {
    bool target = index % 20 < 2, noisy = index / 20 % 2;
    uint32_t group = index % 2;
    double score = (noisy ? 2 : 0) + (noisy ? 2 : 1) * (normal() + (target ? 4 : 0) + 0.3 * group);
    return (labelled_trial){
        {(float)score, {3, noisy ? 5 : 35, 0}, {{15, 35, 0}, 80}}, group, target};
}

static void the_rate_holds_at_each_quality(void **state) {
    (void)state;
    enum { COUNT = 60000, CHECKED = 400000 };
    labelled_trial *trials = scratch(COUNT, sizeof *trials);
    for (size_t i = 0; i < COUNT; i++) trials[i] = draw(i);
    score_map map;
    EXPECT(SPKV_ERROR_TOO_LITTLE, spkv_map_fit, trials, 500, 2, NULL, &map);
    OK(spkv_map_fit, trials, COUNT, 2, NULL, &map);
    assert_close(spkv_map_strictest_rate(&map), 30.0 / 54000, 1e-5);
    assert_true(isinf(spkv_map_threshold(&map, 1e-4)));
    double accepted[2][2] = {0}, terms[QUALITY_TERMS], threshold = spkv_map_threshold(&map, 0.01);
    for (size_t i = 0; i < CHECKED; i++) {
        labelled_trial next = draw(i);
        if (!next.is_target && spkv_map_margin(&map, &next.trial, terms) > threshold)
            accepted[next.group][i / 20 % 2] += 4 / (0.9 * CHECKED);
    }
    for (int noisy = 0; noisy < 2; noisy++) {
        assert_close((accepted[0][noisy] + accepted[1][noisy]) / 2, 0.01, 0.003);
        /* Two unit normals 4 apart have a ratio of 1 halfway, and its log rises by 4 a unit. */
        trial halfway = draw(20 * (size_t)noisy).trial;
        halfway.score = noisy ? 6.3F : 2.15F;
        assert_close(spkv_map_llr(&map, &halfway), 0, 0.3);
        halfway.score += noisy ? 2 : 1;
        assert_close(spkv_map_llr(&map, &halfway), 3.9, 0.5);
    }
}

static void a_hard_group_passes_about_three_times_the_rate(void **state) {
    (void)state;
    enum { COUNT = 200000, ONE_IN = 9 };
    labelled_trial *trials = scratch(COUNT, sizeof *trials);
    for (size_t i = 0; i < COUNT; i++) {
        trials[i] = draw(i % 10 * 2);
        trials[i].group = i % ONE_IN == 0;
        trials[i].trial.score += 2.0F * (float)trials[i].group;
    }
    score_map map;
    OK(spkv_map_fit, trials, COUNT, 2, NULL, &map);
    double accepted = 0;
    for (size_t i = 0; i < COUNT; i += ONE_IN)
        accepted += !trials[i].is_target && spkv_map_accepts(&map, &trials[i].trial, 0.01);
    assert_close(accepted / (0.9 * COUNT / ONE_IN), 0.033, 0.005);
}

/* A third of the trials share a channel, the odder the higher their scores. */
static void an_odd_channel_holds_the_rate_and_costs_others_nothing(void **state) {
    (void)state;
    enum { COUNT = 90000 };
    labelled_trial *trials = scratch(COUNT, sizeof *trials);
    for (size_t i = 0; i < COUNT; i++) {
        trials[i] = draw(i / 3 % 10 * 2);
        trial *next = &trials[i].trial;
        trials[i].group = i % 3 == 0;
        float oddness = trials[i].group ? (float)uniform(&seed, 0.5, 0.7) : 0.3F;
        next->test.oddness = next->enrolled.speech.oddness = oddness;
        next->score += 20 * (oddness * oddness - 0.09F);
    }
    score_map map;
    OK(spkv_map_fit, trials, COUNT, 2, NULL, &map);
    double accepted[2][2] = {0};
    for (size_t i = 0; i < COUNT; i++)
        accepted[trials[i].group][trials[i].is_target] +=
            spkv_map_accepts(&map, &trials[i].trial, 0.01);
    assert_close(accepted[0][0] / (0.6 * COUNT), 0.01, 0.002);
    assert_close(accepted[1][0] / (0.3 * COUNT), 0.016, 0.004);
    /* Owners lie 4 deviations up, and the threshold 2.33. */
    assert_close(accepted[0][1] / (0.2 / 3 * COUNT), 0.953, 0.015);
}

static void a_hazard_without_trials_keeps_its_earlier_caution(void **state) {
    (void)state;
    enum { COUNT = 5000 };
    labelled_trial *trials = scratch(COUNT, sizeof *trials);
    for (size_t i = 0; i < COUNT; i++) trials[i] = draw(i);
    score_map map, prior = {.oddness_cost = 2, .cautions[HAZARD_PHRASE] = 0.5F};
    OK(spkv_map_fit, trials, COUNT, 2, &prior, &map);
    assert_close(map.cautions[HAZARD_PHRASE], 0.5, 0);
    assert_close(map.oddness_cost, 2, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(em_and_lbg_find_the_clusters),
        cmocka_unit_test(the_rate_holds_at_each_quality),
        cmocka_unit_test(an_odd_channel_holds_the_rate_and_costs_others_nothing),
        cmocka_unit_test(a_hazard_without_trials_keeps_its_earlier_caution),
        cmocka_unit_test(a_hard_group_passes_about_three_times_the_rate)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
