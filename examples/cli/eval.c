/* eval. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "output.h"
#include "plot.h"
#include "roster.h"
#include "sounds.h"
#include "trials.h"
#include "workers.h"

typedef struct {
    char *name;
    const sound_bank *impulses; /* NULL for none */
    bool noisy;
    double snr_db;
} condition;

typedef struct {
    trial_set trials;
    size_t *first_outcome; /* of each test clip */
    verifier *systems;
    roster *rosters;
    size_t system_count;
    sound_bank noises, *impulses;
    condition *conditions;
    size_t condition_count;
    experiment *runs; /* each condition's systems in turn */
} evaluation;

static void choose_conditions(const arguments *given, evaluation *work) {
    const value_list *noises = &given->options[NOISE], *impulses = &given->options[IMPULSE];
    *APPEND(work->conditions, work->condition_count) = (condition){.name = format_text("clean")};
    if (option(given, SNR)) required_option(given, NOISE);
    for (size_t i = 0; i < noises->count; i++) bank_load(&work->noises, noises->values[i]);
    for (const char *next = option(given, SNR) ? option(given, SNR) : "10";
         noises->count && next;) {
        char *end;
        double snr = strtod(next, &end);
        if (end == next || (*end && *end != ',') || !(fabs(snr) <= 100))
            fail("--snr must be decibels with commas between them, not '%s'", option(given, SNR));
        *APPEND(work->conditions, work->condition_count) =
            (condition){format_text("noise %g dB", snr), NULL, true, snr};
        next = *end ? end + 1 : NULL;
    }
    work->impulses = allocate(impulses->count, sizeof *work->impulses);
    for (size_t i = 0; i < impulses->count; i++) {
        bank_load(&work->impulses[i], impulses->values[i]);
        const char *path = impulses->values[i];
        const char *name = work->impulses[i].count == 1 && *basename(path) ? basename(path) : path;
        *APPEND(work->conditions, work->condition_count) =
            (condition){format_text("%s", name), &work->impulses[i]};
    }
}

static void try_claims(const roster *enrolled, spkv_session *session, const test_clip *test,
                       outcome *out) {
    /* A search of everyone is far cheaper for each than a claim on its own. */
    spkv_result *all =
        2 * test->count > enrolled->count ? allocate(enrolled->count, sizeof *all) : NULL;
    if (all) roster_verify(enrolled, session, all);
    for (const claim *next = test->claims; next < test->claims + test->count; next++) {
        spkv_result result = all ? all[next->speaker] : no_result();
        if (!all && enrolled->voiceprints[next->speaker])
            check(spkv_session_verify(session, enrolled->voiceprints[next->speaker], &result,
                                      &last_error));
        *out++ =
            (outcome){isnan(result.score) ? -INFINITY : (float)result.score, (float)result.llr,
                      (uint32_t)next->speaker, next->is_target, result.decision == SPKV_ACCEPT};
    }
    free(all);
}

/* NULL if the condition leaves the clip as it is. */
static spkv_sound *degraded(const evaluation *work, const clip *clean, size_t index, size_t c) {
    const condition *kind = &work->conditions[c];
    if (!kind->impulses && !kind->noisy) return NULL;
    spkv_sound *sound = sound_of(clean);
    if (kind->impulses)
        check(spkv_sound_convolve(sound, bank_pick(kind->impulses, index), &last_error));
    if (kind->noisy)
        check(spkv_sound_add_noise(sound, bank_pick(&work->noises, index + c), kind->snr_db,
                                   index * work->condition_count + c, &last_error));
    return sound;
}

static void *try_clip(void *shared, size_t index) {
    const evaluation *work = shared;
    const test_clip *test = &work->trials.tests[index];
    clip clean = clip_read(test->path);
    for (size_t c = 0; c < work->condition_count; c++) {
        spkv_sound *changed = degraded(work, &clean, index, c);
        clip sound = clean;
        if (changed) {
            sound.format.channels = 1;
            sound.samples = (float *)spkv_sound_samples(changed);
        }
        for (size_t s = 0; s < work->system_count; s++) {
            spkv_session *session = hear_clip(&work->systems[s].setup, &sound);
            try_claims(&work->rosters[s], session, test,
                       work->runs[c * work->system_count + s].outcomes +
                           work->first_outcome[index]);
            spkv_session_free(session);
        }
        spkv_sound_free(changed);
    }
    free(clean.samples);
    return NULL;
}

static void *measure_run(void *shared, size_t index) {
    const evaluation *work = shared;
    measure(&work->runs[index], work->trials.enrolled.count);
    return NULL;
}

static size_t place_outcomes(evaluation *work) {
    size_t count = 0, targets = 0;
    work->first_outcome = allocate(work->trials.test_count, sizeof *work->first_outcome);
    for (size_t t = 0; t < work->trials.test_count; t++) {
        work->first_outcome[t] = count;
        for (size_t i = 0; i < work->trials.tests[t].count; i++, count++)
            targets += work->trials.tests[t].claims[i].is_target;
    }
    if (!targets || targets == count)
        fail("there are %zu owner and %zu impostor trials, and eval needs both", targets,
             count - targets);
    return count;
}

static const struct {
    const char *key, *heading;
    double scale;
} columns[METRICS] = {{"eer", "EER %", 100},
                      {"min_dcf", "minDCF", 1},
                      {"cllr", "Cllr", 1},
                      {"false_accept", "impostors accepted %", 100},
                      {"false_reject", "owners not accepted %", 100}};

static void print_json(const experiment *runs, size_t count) {
    for (const experiment *run = runs; run < runs + count; run++) {
        fputs(run == runs ? "[{\"strategy\":" : ",\n{\"strategy\":", stdout);
        print_json_text(run->strategy);
        fputs(",\"condition\":", stdout);
        print_json_text(run->condition);
        printf(",\"owner_trials\":%zu,\"impostor_trials\":%zu", run->targets,
               run->count - run->targets);
        for (int m = 0; m < METRICS; m++) {
            printf(",\"%s\":{\"confidence\":0.95", columns[m].key);
            print_json_number("value", run->metrics[m].value);
            print_json_number("low", run->metrics[m].low);
            print_json_number("high", run->metrics[m].high);
            putchar('}');
        }
        putchar('}');
    }
    puts("]");
}

static void print_table(const evaluation *work) {
    enum { CELL = 22 };
    int width = 10;
    for (size_t c = 0; c < work->condition_count; c++)
        width = MAX(width, (int)strlen(work->conditions[c].name) + 1);
    printf("%zu owner and %zu impostor trials; 95 %% intervals in brackets\n", work->runs->targets,
           work->runs->count - work->runs->targets);
    for (size_t s = 0; s < work->system_count; s++) {
        putchar('\n');
        print_field(work->runs[s].strategy);
        printf("\n%-*s", width, "condition");
        for (int m = 0; m < METRICS; m++) printf("%*s", CELL, columns[m].heading);
        for (size_t c = 0; c < work->condition_count; c++) {
            putchar('\n');
            print_field(work->conditions[c].name);
            printf("%*s", width - (int)strlen(work->conditions[c].name), "");
            for (int m = 0; m < METRICS; m++) {
                const estimate *found = &work->runs[c * work->system_count + s].metrics[m];
                double scale = columns[m].scale;
                char *cell = format_text("%.2f [%.2f, %.2f]", scale * found->value,
                                         scale * found->low, scale * found->high);
                printf(" %*s", CELL - 1, isnan(found->value) ? "-" : cell);
                free(cell);
            }
        }
        putchar('\n');
    }
}

static void release(evaluation *work, size_t impulse_banks) {
    for (size_t i = 0; i < work->condition_count * work->system_count; i++)
        free(work->runs[i].outcomes);
    for (size_t i = 0; i < work->condition_count; i++) free(work->conditions[i].name);
    for (size_t i = 0; i < work->system_count; i++) verifier_close(&work->systems[i]);
    for (size_t i = 0; i < impulse_banks; i++) bank_free(&work->impulses[i]);
    bank_free(&work->noises);
    rosters_free(work->rosters, work->system_count);
    trials_free(&work->trials);
    void *arrays[] = {work->runs, work->conditions, work->systems, work->impulses,
                      work->first_outcome};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) free(arrays[i]);
}

int run_eval(const arguments *given) {
    const value_list *names = &given->options[STRATEGY];
    evaluation work = {.system_count = MAX(names->count, 1U)};
    work.systems = allocate(work.system_count, sizeof *work.systems);
    for (size_t s = 0; s < work.system_count; s++) {
        work.systems[s] = verifier_open(given, names->count ? names->values[s] : NULL, NULL);
        verifier_allow_short(&work.systems[s]);
    }
    trials_read(given, &work.trials);
    choose_conditions(given, &work);
    size_t outcomes = place_outcomes(&work), run_count = work.condition_count * work.system_count;
    work.runs = allocate(run_count, sizeof *work.runs);
    for (size_t i = 0; i < run_count; i++) {
        size_t s = i % work.system_count;
        work.runs[i] =
            (experiment){names->count ? names->values[s] : work.systems[s].setup.strategy->name,
                         work.conditions[i / work.system_count].name,
                         allocate(outcomes, sizeof(outcome)), outcomes};
    }
    list_check_audio(&work.trials.test_list, given->threads);
    work.rosters =
        rosters_enroll(work.systems, work.system_count, &work.trials.enrolled, given->threads);
    run_job(&(job){"scoring", work.trials.test_count, try_clip, NULL, &work}, given->threads);
    run_job(&(job){"measuring", run_count, measure_run, NULL, &work}, given->threads);
    if (given->json) print_json(work.runs, run_count);
    else print_table(&work);
    if (option(given, DET))
        plot_det(option(given, DET), work.runs, work.condition_count, work.system_count);
    if (option(given, HISTOGRAM))
        plot_histograms(option(given, HISTOGRAM), work.runs, work.condition_count,
                        work.system_count);
    release(&work, given->options[IMPULSE].count);
    return 0;
}
