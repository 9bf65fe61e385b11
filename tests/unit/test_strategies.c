/* Each strategy's score against the papers' equations, written out directly in double precision. */
#include "model/model.h"
#include "platform/embed_file.h"
#include "support.h"

EMBEDDED_FILE(bias);

enum { MOST_ROWS = 420, MOST_MIXTURES = 160, MOST_FEATURES = 20, FILTERS = 33 };

/* The rows that a session hands to its strategy, which a strategy of our own takes down. */
typedef struct {
    int count, dimension, bands;
    double x[MOST_ROWS][MOST_FEATURES], powers[MOST_ROWS][FILTERS], energy[MOST_ROWS];
    bool speech[MOST_ROWS], noise[MOST_ROWS];
} rows;

typedef struct {
    int count;
    double weights[MOST_MIXTURES], means[MOST_MIXTURES][MOST_FEATURES],
        variances[MOST_MIXTURES][MOST_FEATURES];
} mixture;

typedef struct {
    double n[MOST_MIXTURES], first[MOST_MIXTURES][MOST_FEATURES],
        second[MOST_MIXTURES][MOST_FEATURES], total;
} statistics;

static rows *noted;

static void note_rows(const spkv_context *context, void *state, const spkv_frames *frames) {
    (void)state;
    assert_int_equal(noted->count, 0);
    noted->count = (int)frames->count;
    noted->dimension = (int)context->model->dimension;
    noted->bands = (int)context->model->bands;
    for (int t = 0; t < noted->count; t++) {
        for (int d = 0; d < noted->dimension; d++)
            noted->x[t][d] = frames->features[t * noted->dimension + d];
        for (int f = 0; f < FILTERS; f++)
            noted->energy[t] += noted->powers[t][f] = frames->powers[t * FILTERS + f];
        noted->speech[t] = frames->speech[t] >= 0.5;
    }
}

/* Marks the frames with no more energy than the mean of the first ten. */
static rows *rows_heard(const char *strategy, sound clip) {
    spkv_strategy noting = *spkv_strategy_find(strategy);
    noting.feed = note_rows;
    noting.conclude = NULL;
    noted = scratch(1, sizeof *noted);
    spkv_session *session = hear(setup_of(&noting, ""), clip);
    spkv_gallery *empty;
    OK(spkv_gallery_create, setup_of(&noting, ""), &empty);
    OK(spkv_session_verify_each, session, empty, NULL, 0);
    spkv_gallery_free(empty);
    spkv_session_free(session);
    double mean = 0;
    for (int t = 0; t < 10; t++) mean += noted->energy[t] / 10;
    for (int t = 0; t < noted->count; t++) noted->noise[t] = noted->energy[t] <= mean;
    return noted;
}

static mixture *background(const char *strategy) {
    spkv_model *model;
    OK(spkv_model_builtin, spkv_strategy_find(strategy)->model, &model);
    const gmm *source = &model->mixture;
    mixture *copy = scratch(1, sizeof *copy);
    copy->count = source->mixtures;
    for (int i = 0; i < source->mixtures * source->dimension; i++) {
        int w = i / source->dimension, d = i % source->dimension;
        copy->weights[w] = source->weights[w];
        copy->means[w][d] = source->means[i];
        copy->variances[w][d] = source->variances[i];
    }
    spkv_model_free(model);
    return copy;
}

static double weighted_density(const mixture *model, int w, const double *x, int first, int end) {
    double product = model->weights[w], exponent = 0;
    for (int d = first; d < end; d++) {
        product /= sqrt(2 * M_PI * model->variances[w][d]);
        exponent -= (x[d] - model->means[w][d]) * (x[d] - model->means[w][d]) /
                    (2 * model->variances[w][d]);
    }
    return product * exp(exponent);
}

/* Eq. 2, or over one band's features, eq. 3. */
static double density(const mixture *model, const double *x, int first, int end) {
    double sum = 0;
    for (int w = 0; w < model->count; w++) sum += weighted_density(model, w, x, first, end);
    return sum;
}

static statistics *gather(const mixture *model, const rows *from, const bool *chosen) {
    statistics *sums = scratch(1, sizeof *sums);
    for (int t = 0; t < from->count; t++) {
        if (chosen && !chosen[t]) continue;
        double total = density(model, from->x[t], 0, from->dimension);
        sums->total++;
        for (int w = 0; w < model->count; w++) {
            double posterior = weighted_density(model, w, from->x[t], 0, from->dimension) / total;
            sums->n[w] += posterior;
            for (int d = 0; d < from->dimension; d++) {
                sums->first[w][d] += posterior * from->x[t][d];
                sums->second[w][d] += posterior * from->x[t][d] * from->x[t][d];
            }
        }
    }
    return sums;
}

static mixture *adapt(const mixture *prior, const statistics *sums, double relevance,
                      bool means_only, bool noise) {
    mixture *model = memcpy(scratch(1, sizeof *model), prior, sizeof *model);
    double total = 0;
    for (int w = 0; w < prior->count; w++) {
        double n = sums->n[w] + 1e-200, alpha = n / (n + relevance);
        for (int d = 0; d < MOST_FEATURES; d++) {
            double mean = prior->means[w][d], variance = prior->variances[w][d];
            model->means[w][d] = alpha * sums->first[w][d] / n + (1 - alpha) * mean;
            double square = alpha * sums->second[w][d] / n + (1 - alpha) * (variance + mean * mean);
            if (!means_only)
                model->variances[w][d] = fmax(square - pow(model->means[w][d], 2), 0.1 * variance);
        }
        if (!means_only)
            model->weights[w] =
                noise ? (n + relevance * prior->weights[w]) / (sums->total + relevance)
                      : alpha * n / sums->total + (1 - alpha) * prior->weights[w];
        total += model->weights[w];
    }
    for (int w = 0; w < prior->count; w++) model->weights[w] /= total;
    return model;
}

static bool enrolls_a_phrase;

static sound enrolled_clip(void) {
    sound clip = speech(READER, 1);
    return enrolls_a_phrase ? (sound){clip.samples, 24000, clip.rate} : clip;
}

static sound test_clip(void) {
    return with_hiss(joined(silence(0.3), speech(READER, 4)), 0.01F, 1);
}

static const spkv_setup *brief_setup(const char *strategy, const char *settings) {
    char all[256];
    snprintf(all, sizeof all, "enroll-seconds=0 %s", settings);
    return setup_of(spkv_strategy_find(strategy), all);
}

static double score_under(const spkv_setup *setup) {
    spkv_session *take = hear(setup, enrolled_clip());
    spkv_enrollment *enrollment;
    spkv_voiceprint *voiceprint;
    OK(spkv_enrollment_create, setup, NULL, &enrollment);
    OK(spkv_enrollment_add_session, enrollment, take);
    OK(spkv_enrollment_finish, enrollment, &voiceprint);
    double score = verify_sound(setup, voiceprint, test_clip()).raw_score;
    spkv_voiceprint_free(voiceprint);
    spkv_enrollment_free(enrollment);
    spkv_session_free(take);
    return score;
}

static double library_score(const char *strategy, const char *settings) {
    return score_under(brief_setup(strategy, settings));
}

static void mean_of(const rows *from, const bool *chosen, double *mean) {
    double count = 0;
    for (int t = 0; t < from->count; t++) count += chosen[t];
    for (int t = 0; t < from->count; t++)
        for (int d = 0; d < from->dimension; d++) mean[d] += chosen[t] * from->x[t][d] / count;
}

/* Eq. 5 to 7 of the bias paper. */
static void move_to_centre(rows *from, const mixture *world) {
    double mean[MOST_FEATURES] = {0};
    mean_of(from, from->speech, mean);
    for (int t = 0; t < from->count; t++)
        for (int d = 0; d < from->dimension; d++) {
            from->x[t][d] -= mean[d];
            for (int w = 0; w < world->count; w++)
                from->x[t][d] += world->weights[w] * world->means[w][d];
        }
}

/* Eq. 17 and 18. */
static double frame_snr(const rows *from, int t) {
    double signal = 0, noise = 0;
    for (int f = 0; f < FILTERS; f++) {
        double mean = 0, count = 0;
        for (int n = 0; n < from->count; n++) {
            mean += from->noise[n] * sqrt(from->powers[n][f]);
            count += from->noise[n];
        }
        signal += pow(fmax(sqrt(from->powers[t][f]) - 1.1 * mean / count, 0.001 * mean / count), 2);
        noise += pow(mean / count, 2);
    }
    return 10 * log10(signal / noise);
}

static double level_weight(const rows *from, int t, int first, int end, double factor) {
    double power = 0, noise = 0, count = 0;
    for (int n = 0; n < from->count; n++) {
        count += from->noise[n];
        for (int f = first * FILTERS / from->dimension; f < end * FILTERS / from->dimension; f++) {
            noise += from->noise[n] * from->powers[n][f];
            power += (n == t) * from->powers[n][f];
        }
    }
    return power / (power + factor * noise / count);
}

typedef struct {
    const char *strategy, *settings;
    bool whole, per_band, selection, drop, all_frames, means_only, cms;
    double snr, weighting;
} variant;

static double sub_band_score(const variant *how) {
    const mixture *ubm = background(how->strategy);
    rows *enrolled = rows_heard(how->strategy, enrolled_clip()),
         *test = rows_heard(how->strategy, test_clip());
    if (how->cms) move_to_centre(enrolled, ubm);
    if (how->cms) move_to_centre(test, ubm);
    const mixture *speaker =
        adapt(ubm, gather(ubm, enrolled, how->all_frames ? NULL : enrolled->speech), 8,
              how->means_only, false);
    const mixture *noise = adapt(ubm, gather(ubm, test, test->noise), 2, how->means_only, true);
    int width = test->dimension / test->bands, streams = how->per_band * test->bands + how->whole;
    double sum = 0, count = 0;
    for (int t = 0; t < test->count; t++) {
        if ((!how->all_frames && !test->speech[t]) || (how->snr && frame_snr(test, t) < how->snr))
            continue;
        for (int s = 0; s < streams; s++) {
            bool whole = how->whole && s == streams - 1;
            int first = whole ? 0 : s * width, end = whole ? test->dimension : first + width;
            double own = density(speaker, test->x[t], first, end),
                   other = density(ubm, test->x[t], first, end);
            double floor = how->selection ? density(noise, test->x[t], first, end) : 0;
            if (how->drop && (own < floor || other < floor)) continue;
            double weight = level_weight(test, t, first, end, how->weighting);
            sum += weight * (log(fmax(own, floor)) - log(fmax(other, floor)));
            count += weight / streams;
        }
    }
    return sum / count;
}

#define FIRST "noise-detector=first-frames "
#define PAPER FIRST "noise-weighting=0 frames=all "

static void the_sub_band_strategies_follow_their_equations(void **state) {
    (void)state;
    static const variant variants[] = {
        {"full-band", "", .whole = true},
        {"full-band", "frames=all adapt=means kernels=portable", .whole = true, .all_frames = true,
         .means_only = true},
        {"full-band", "compensation=cms", .whole = true, .cms = true},
        {"feature-recombination", "", .whole = true},
        {"modified-recombination", "", .per_band = true},
        {"modified-recombination", FIRST "frame-snr=2", .per_band = true, .snr = 2},
        {"reliable-selection", PAPER "selection=per-band", .per_band = true, .selection = true,
         .all_frames = true},
        {"reliable-selection", PAPER "selection=whole-vector", .whole = true, .selection = true,
         .all_frames = true},
        {"reliable-selection", PAPER "selection=per-band unreliable=drop", .per_band = true,
         .selection = true, .all_frames = true, .drop = true},
        {"reliable-selection", FIRST, .whole = true, .per_band = true, .selection = true,
         .weighting = 3},
        {"reliable-selection", FIRST "compensation=cms", .whole = true, .per_band = true,
         .selection = true, .weighting = 3, .cms = true},
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        assert_close(library_score(variants[i].strategy, variants[i].settings),
                     sub_band_score(&variants[i]), 1e-3);
}

static int rising(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void mark_quietest(rows *from) {
    double sorted[MOST_ROWS];
    qsort(memcpy(sorted, from->energy, sizeof sorted), (size_t)from->count, sizeof *sorted, rising);
    double limit = fmin(2 * sorted[(int)ceil(0.05 * from->count) - 1],
                        sorted[(int)ceil(0.3 * from->count) - 1]);
    for (int t = 0; t < from->count; t++) from->noise[t] = from->energy[t] <= limit;
}

/* The formulas of docs/methods.md. Gives `test` a share of the voice back, and returns the cost of
 * what stays. */
static double compensate_bias(rows *enrolled, rows *test, const mixture *world, double share) {
    double means[4][MOST_FEATURES] = {0}, scatter[MOST_FEATURES] = {0}, sums[4] = {0}, cost = 0;
    mark_quietest(enrolled);
    mark_quietest(test);
    for (int i = 0; i < 4; i++) {
        const rows *from = i % 2 ? test : enrolled;
        mean_of(from, i < 2 ? from->speech : from->noise, means[i]);
    }
    for (int d = 1; d < test->dimension; d++) {
        for (int w = 0; w < world->count; w++)
            scatter[d] += world->weights[w] * world->variances[w][d];
        double speech_gap = means[1][d] - means[0][d], silence_gap = means[3][d] - means[2][d];
        sums[0] += speech_gap * silence_gap / scatter[d];
        sums[1] += silence_gap * silence_gap / scatter[d];
        sums[2] += silence_gap * silence_gap;
        sums[3] += scatter[d];
    }
    double sigmoid = 1 / (1 + exp(-10 * (sqrt(sums[2] / sums[3]) / 2 - 0.5))),
           explained = fmin(fmax(sums[0] / sums[1], 0), 1);
    move_to_centre(test, world);
    for (int d = 1; d < test->dimension; d++) {
        double kept = (1 - exp(-(d - 1) / 14.0)) * (1 - 0.2 * sigmoid) *
                      (means[1][d] - means[0][d] - explained * (means[3][d] - means[2][d]));
        for (int t = 0; t < test->count; t++) test->x[t][d] += share * kept;
        cost += 0.3 * kept * kept / scatter[d];
    }
    return cost;
}

/* The speech's, the matching sounds' and the silence's gaps, for cepstra 1 to 19 of each. */
static void find_gaps(rows *enrolled, rows *test, const mixture *world, double gaps[3][19]) {
    double means[2][2][MOST_FEATURES] = {0}, total = 1;
    const statistics *sums[2];
    for (int side = 0; side < 2; side++) {
        rows *from = memcpy(scratch(1, sizeof *from), side ? test : enrolled, sizeof *from);
        mark_quietest(from);
        mean_of(from, from->speech, means[side][0]);
        mean_of(from, from->noise, means[side][1]);
        move_to_centre(from, world);
        sums[side] = gather(world, from, from->speech);
    }
    for (int w = 0; w < world->count; w++) {
        double own = sums[0]->n[w] + 1e-200, other = sums[1]->n[w] + 1e-200;
        double weight = own * other / (own + other + 1);
        total += weight;
        for (int d = 1; d < 20; d++)
            gaps[1][d - 1] += weight * (sums[1]->first[w][d] / other - sums[0]->first[w][d] / own);
    }
    for (int d = 1; d < 20; d++) {
        gaps[0][d - 1] = means[1][0][d] - means[0][0][d];
        gaps[1][d - 1] /= total;
        gaps[2][d - 1] = means[1][1][d] - means[0][1][d];
    }
}

static double bias_cost(rows *enrolled, rows *test, const mixture *world) {
    const float *axes = (const float *)(spkv_data_bias + 1), *shares = axes + 19 * 57;
    assert_int_equal(spkv_data_bias_size, 8 + sizeof(float) * 19 * 58);
    double gaps[3][19] = {0}, as_owner = 19, as_stranger = 19;
    find_gaps(enrolled, test, world, gaps);
    for (int axis = 0; axis < 19; axis++) {
        double along = 0;
        for (int i = 0; i < 57; i++) along += axes[axis * 57 + i] * gaps[i / 19][i % 19];
        as_owner += along * along;
        as_stranger += along * along * shares[axis];
    }
    double cost = 2.7 * log(as_owner / as_stranger) - 0.85;
    assert_true(cost > 0.05);
    return cost;
}

typedef enum { BY_CMS, BY_BIAS, BY_BIAS_OF_1_0 } formula;

static double codebook_score(formula chosen) {
    const char *name = "bias-compensation";
    mixture *world = background(name), *speaker = background(name), *phrase = background(name);
    rows *enrolled = rows_heard(name, enrolled_clip()), *test = rows_heard(name, test_clip());
    double cost = 0, sum = 0, count = 0;
    if (chosen == BY_CMS) move_to_centre(test, world);
    if (chosen == BY_BIAS_OF_1_0) cost = compensate_bias(enrolled, test, world, 1);
    if (chosen == BY_BIAS) {
        cost = bias_cost(enrolled, test, world);
        compensate_bias(enrolled, test, world, 0.5);
    }
    move_to_centre(enrolled, world);
    const statistics *sums = gather(world, enrolled, enrolled->speech);
    for (int d = 0; d < test->dimension; d++) {
        double scatter = 50, freedom = 50;
        for (int w = 0; w < world->count; w++) {
            if (sums->n[w] < 2) continue;
            scatter += (sums->second[w][d] - pow(sums->first[w][d], 2) / sums->n[w]) /
                       world->variances[w][d];
            freedom += sums->n[w] - 1;
        }
        for (int w = 0; w < world->count; w++) {
            speaker->weights[w] = sums->n[w] < 0.5 ? 0 : sums->n[w] / sums->total;
            speaker->means[w][d] = (sums->first[w][d] + world->means[w][d]) / (sums->n[w] + 1);
            speaker->variances[w][d] *= scatter / freedom;
            phrase->weights[w] = 0.6 * sums->n[w] / sums->total + 0.4 * world->weights[w];
        }
    }
    for (int t = 0; t < test->count; t++) {
        sum += test->speech[t] * fmax(log(density(speaker, test->x[t], 0, test->dimension) /
                                          density(phrase, test->x[t], 0, test->dimension)),
                                      -2);
        count += test->speech[t];
    }
    return sum / count - cost;
}

static void the_codebook_strategy_follows_its_equations(void **state) {
    (void)state;
    double plain = library_score("bias-compensation", "impostor-weight=0");
    assert_close(library_score("bias-compensation", "impostor-weight=0 compensation=cms"),
                 codebook_score(BY_CMS), 1e-3);
    assert_close(plain, codebook_score(BY_BIAS_OF_1_0), 1e-2);
    /* Other people's speech scores under this speaker's own, and no lower than the floor. */
    double threshold = plain - library_score("bias-compensation", "impostor-weight=1");
    assert_true(threshold > -2 && threshold < 0);
}

static void a_phrases_bias_is_weighed_under_the_built_in_codebook(void **state) {
    (void)state;
    spkv_model *model;
    OK(spkv_model_builtin, "codebook", &model);
    spkv_setup setup = *brief_setup("bias-compensation", "impostor-weight=0");
    setup.model = model;
    enrolls_a_phrase = true;
    assert_close(score_under(&setup), codebook_score(BY_BIAS), 1e-2);
    model->info.fingerprint++;
    assert_close(score_under(&setup), codebook_score(BY_BIAS_OF_1_0), 1e-2);
    enrolls_a_phrase = false;
    spkv_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sub_band_strategies_follow_their_equations),
        cmocka_unit_test(the_codebook_strategy_follows_its_equations),
        cmocka_unit_test(a_phrases_bias_is_weighed_under_the_built_in_codebook)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
