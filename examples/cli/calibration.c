#include "calibration.h"

#include <stdlib.h>

#include "degrade.h"
#include "roster.h"
#include "workers.h"

enum {
    MOST_TAKES = 5,
    MOST_TESTS = 8,
    MOST_SPEAKERS = 300,
    BABBLE_VOICES = 6,
    BABBLE_SHARE = 4,
    LONGEST_PHRASE_SECONDS = 2
};

/* What is done to a clip. The SHARED ones are the same for everyone in a set, as at one site. */
typedef enum {
    CLEAN,
    FAINT_NOISE,
    SOME_NOISE,
    LOUD_NOISE,
    IMPULSE_RESPONSE,
    TELEPHONE,
    BRIEF,
    SHARED_NOISE,
    SHARED_IMPULSE, /* and the next few, each another, since one room says little of the next */
    CONDITIONS = SHARED_IMPULSE + 4
} condition;

#define WITH(name) (1U << (name))

/* Each kind of enrolment, and the test conditions that it meets. */
static const struct {
    condition enrolled;
    size_t most_takes;
    unsigned tests;
} kinds[] = {
    {CLEAN, MOST_TAKES, WITH(SHARED_NOISE) - 1},
    {CLEAN, 1, WITH(CLEAN) | WITH(SOME_NOISE) | WITH(BRIEF)},
    {TELEPHONE, MOST_TAKES, WITH(CLEAN) | WITH(TELEPHONE)},
    {SHARED_NOISE, MOST_TAKES, WITH(CLEAN) | WITH(SOME_NOISE) | WITH(SHARED_NOISE)},
    {SHARED_IMPULSE, MOST_TAKES, WITH(SHARED_IMPULSE)},
    {SHARED_IMPULSE + 1, MOST_TAKES, WITH(SHARED_IMPULSE + 1)},
    {SHARED_IMPULSE + 2, MOST_TAKES, WITH(SHARED_IMPULSE + 2)},
    {SHARED_IMPULSE + 3, MOST_TAKES, WITH(SHARED_IMPULSE + 3)},
};

typedef struct {
    size_t set;
    const speaker_clips *speaker;
} member;

typedef struct {
    verifier system; /* borrowed, and allows short enrolments */
    spkv_calibrator *calibrator;
    sound_bank noises, babbles, impulses;
    sound_bank site_noises; /* borrowed: those that would be there on both days */
    speaker_set cohort;
    member *members;
    size_t count;
} fitting;

static size_t takes_of(const speaker_clips *speaker) {
    return MIN(MIN(speaker->count / 2 + 1, speaker->count - 1), (size_t)MOST_TAKES);
}

static bool needs_impulse(condition kind) {
    return kind == IMPULSE_RESPONSE || kind >= SHARED_IMPULSE;
}

static bool is_possible(const fitting *work, condition kind) {
    return work->impulses.count || !needs_impulse(kind);
}

static spkv_session *hear_under(const fitting *work, const clip *clean, condition kind, size_t set,
                                uint64_t seed) {
    /* Neighbouring seeds would give related picks. */
    uint64_t shared = (set * CONDITIONS + kind) * 0x9e3779b97f4a7c15U >> 16;
    seed = seed * CONDITIONS + kind;
    uint64_t pick = next_random(kind >= SHARED_NOISE ? &shared : &seed);
    degradation how = {0};
    if (kind == TELEPHONE) how.telephone_from_hz = random_between(&shared, 150, 450);
    if (kind >= FAINT_NOISE && kind <= LOUD_NOISE) {
        how.snr_db = 27 - 10.0 * kind + random_between(&seed, 0, 10);
        how.noise = pick % BABBLE_SHARE ? bank_pick(&work->noises, pick / BABBLE_SHARE)
                                        : bank_pick(&work->babbles, set);
    }
    if (kind == SHARED_NOISE) {
        how.snr_db = random_between(&shared, 8, 22);
        how.noise = bank_pick(&work->site_noises, pick);
    }
    if (needs_impulse(kind)) how.impulse = bank_pick(&work->impulses, pick);
    if (kind == BRIEF) how.seconds = random_between(&seed, 0.5, 2);
    how.seed = seed;
    clip sound = degrade(clean, &how);
    spkv_session *session = hear_clip(&work->system.setup, &sound);
    free(sound.samples);
    return session;
}

/* NULL if enrolment refuses the takes. */
static spkv_voiceprint *enroll_under(const fitting *work, const clip *clips, size_t takes,
                                     condition kind, size_t set, size_t index) {
    spkv_enrollment *enrollment;
    spkv_voiceprint *voiceprint;
    check(spkv_enrollment_create(&work->system.setup, NULL, &enrollment, &last_error));
    for (size_t i = 0; i < takes; i++) {
        spkv_session *session = hear_under(work, &clips[i], kind, set, index * 64 + i);
        was_taken(clips[i].name, spkv_enrollment_add_session(enrollment, session, &last_error));
        spkv_session_free(session);
    }
    was_taken(clips->name, spkv_enrollment_finish(enrollment, &voiceprint, &last_error));
    spkv_enrollment_free(enrollment);
    return voiceprint;
}

typedef struct {
    clip clips[MOST_TAKES];
    size_t count;
} take_set;

static take_set read_takes(const speaker_clips *speaker, size_t count) {
    take_set takes = {.count = count};
    for (size_t i = 0; i < count; i++) takes.clips[i] = clip_read(speaker->clips[i]->path);
    return takes;
}

static void takes_free(take_set *takes) {
    for (size_t i = 0; i < takes->count; i++) free(takes->clips[i].samples);
}

static bool is_fitted(const fitting *work, size_t kind, const clip *take) {
    bool free_speech = take->count > (size_t)LONGEST_PHRASE_SECONDS * take->format.rate;
    /* A short enrolment may be a pass phrase, so free speech must not set its thresholds. */
    if (free_speech && kinds[kind].most_takes == 1) return false;
    /* A mixture cannot tell a room from a voice in one word, and would turn away every owner. */
    if (!free_speech && kinds[kind].enrolled >= SHARED_IMPULSE &&
        !work->system.setup.strategy->embed)
        return false;
    return is_possible(work, kinds[kind].enrolled);
}

static void *enroll_member(void *shared, size_t index) {
    const fitting *work = shared;
    const member *who = &work->members[index];
    take_set takes = read_takes(who->speaker, takes_of(who->speaker));
    const clip *clips = takes.clips;
    spkv_voiceprint **voiceprints = allocate(COUNT_OF(kinds), sizeof(spkv_voiceprint *));
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        if (is_fitted(work, k, clips))
            voiceprints[k] = enroll_under(work, clips, MIN(takes.count, kinds[k].most_takes),
                                          kinds[k].enrolled, who->set, index);
    }
    takes_free(&takes);
    return voiceprints;
}

typedef struct {
    char text[48];
} group_name;

static group_name name_group(size_t set, size_t kind) {
    group_name name;
    snprintf(name.text, sizeof name.text, "%zu/%zu", set, kind);
    return name;
}

static void add_voiceprints(void *shared, size_t index, void *product) {
    const fitting *work = shared;
    const member *who = &work->members[index];
    spkv_voiceprint **voiceprints = product;
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        group_name group = name_group(who->set, k);
        if (voiceprints[k])
            check(spkv_calibrator_add_voiceprint(work->calibrator, group.text, who->speaker->name,
                                                 voiceprints[k], &last_error));
        spkv_voiceprint_free(voiceprints[k]);
    }
    free(voiceprints);
}

/* The index runs over members, and over the places for test clips that each has. */
static void *hear_test(void *shared, size_t index) {
    const fitting *work = shared;
    const member *who = &work->members[index / MOST_TESTS];
    size_t place = takes_of(who->speaker) + index % MOST_TESTS;
    if (place >= who->speaker->count) return NULL;
    clip clean = clip_read(who->speaker->clips[place]->path);
    spkv_session **sessions = allocate(CONDITIONS, sizeof(spkv_session *));
    for (int c = 0; c < CONDITIONS; c++)
        if (is_possible(work, c))
            sessions[c] = hear_under(work, &clean, c, who->set, index * 64 + MOST_TAKES);
    free(clean.samples);
    return sessions;
}

static void add_sessions(void *shared, size_t index, void *product) {
    const fitting *work = shared;
    const member *who = &work->members[index / MOST_TESTS];
    spkv_session **sessions = product;
    for (int c = 0; sessions && c < CONDITIONS; c++) {
        for (size_t k = 0; k < COUNT_OF(kinds); k++) {
            if (!sessions[c] || !(kinds[k].tests & WITH(c))) continue;
            group_name group = name_group(who->set, k);
            spkv_status status = spkv_calibrator_add_session(
                work->calibrator, group.text, who->speaker->name, sessions[c], &last_error);
            if (status != SPKV_ERROR_NOT_FOUND) check(status);
        }
        spkv_session_free(sessions[c]);
    }
    free(sessions);
}

static clip make_hiss(float smoothing) {
    enum { RATE_HZ = 16000, COUNT = 10 * RATE_HZ };
    clip hiss = {
        NULL, {sizeof hiss.format, RATE_HZ, 1, SPKV_F32}, allocate(COUNT, sizeof(float)), COUNT};
    uint64_t seed = 1;
    for (size_t i = 1; i < COUNT; i++)
        hiss.samples[i] =
            smoothing * hiss.samples[i - 1] + (float)random_between(&seed, -0.01, 0.01);
    return hiss;
}

static clip make_babble(const speaker_set *set) {
    clip babble = make_hiss(0.9F);
    for (size_t i = 0; i < BABBLE_VOICES; i++) {
        sound_bank voice = {0};
        bank_load(&voice, set->speakers[set->count * i / BABBLE_VOICES].clips[0]->path);
        add_noise(&babble, voice.clips, i ? 3.0 + (double)i : -10, i);
        bank_free(&voice);
    }
    return babble;
}

static void add_site_noises(fitting *work, const sound_bank *bank) {
    for (size_t i = 0; i < bank->count; i++)
        if (is_steady(&bank->clips[i]))
            *APPEND(work->site_noises.clips, work->site_noises.count) = bank->clips[i];
}

static void gather_sounds(fitting *work, const arguments *given, const speaker_set *sets,
                          size_t set_count) {
    for (size_t i = 0; i < given->options[NOISE].count; i++)
        bank_load(&work->noises, given->options[NOISE].values[i]);
    for (size_t i = 0; i < given->options[IMPULSE].count; i++)
        bank_load(&work->impulses, given->options[IMPULSE].values[i]);
    bank_add(&work->noises, make_hiss(0), format_text("white noise"));
    bank_add(&work->noises, make_hiss(0.95F), format_text("rumble"));
    for (size_t s = 0; s < set_count; s++)
        bank_add(&work->babbles, make_babble(&sets[s]), format_text("babble"));
    add_site_noises(work, &work->noises);
    add_site_noises(work, &work->babbles);
}

/* Each joins twice, once through a telephone, a microphone or a room. Two recordings that share
 * such a channel then have close neighbours in the cohort, which discounts their likeness. */
static void *enroll_cohort_speaker(void *shared, size_t index) {
    const fitting *work = shared;
    const speaker_clips *speaker = &work->cohort.speakers[index];
    take_set takes = read_takes(speaker, MIN(speaker->count, (size_t)MOST_TAKES));
    condition channel = index % 3 && work->impulses.count ? SHARED_IMPULSE : TELEPHONE;
    spkv_voiceprint **voiceprints = allocate(2, sizeof(spkv_voiceprint *));
    voiceprints[0] = enroll_under(work, takes.clips, takes.count, CLEAN, 0, index);
    voiceprints[1] = enroll_under(work, takes.clips, takes.count, channel, index, index);
    takes_free(&takes);
    return voiceprints;
}

static void add_to_cohort(void *shared, size_t index, void *product) {
    (void)index;
    spkv_voiceprint **voiceprints = product;
    for (int i = 0; i < 2; i++) {
        if (voiceprints[i])
            check(spkv_calibrator_add_cohort(((fitting *)shared)->calibrator, voiceprints[i],
                                             &last_error));
        spkv_voiceprint_free(voiceprints[i]);
    }
    free(voiceprints);
}

static void add_cohort(fitting *work, const char *path, int threads) {
    clip_list list = list_read(path);
    work->cohort = speakers_of(&list);
    run_job(&(job){"enrolling the cohort", work->cohort.count, enroll_cohort_speaker, add_to_cohort,
                   work},
            threads);
    speakers_free(&work->cohort);
    list_free(&list);
}

spkv_calibration *fit_calibration(const arguments *given, const verifier *system,
                                  const speaker_set *sets, size_t set_count) {
    fitting work = {.system = *system};
    verifier_allow_short(&work.system);
    for (size_t s = 0; s < set_count; s++)
        for (size_t i = 0, taken = 0; i < sets[s].count && taken < MOST_SPEAKERS; i++) {
            if (sets[s].speakers[i].count < 2) continue;
            *APPEND(work.members, work.count) = (member){s, &sets[s].speakers[i]};
            taken++;
        }
    gather_sounds(&work, given, sets, set_count);
    check(spkv_calibrator_create(&system->setup, &work.calibrator, &last_error));
    if (option(given, COHORT)) add_cohort(&work, option(given, COHORT), given->threads);
    run_job(&(job){"enrolling", work.count, enroll_member, add_voiceprints, &work}, given->threads);
    run_job(&(job){"calibrating", work.count * MOST_TESTS, hear_test, add_sessions, &work},
            given->threads);
    spkv_calibration *calibration;
    was_taken("calibration", spkv_calibrator_finish(work.calibrator, &calibration, &last_error));
    spkv_calibrator_free(work.calibrator);
    bank_free(&work.noises);
    bank_free(&work.babbles);
    bank_free(&work.impulses);
    free(work.site_noises.clips);
    free(work.members);
    return calibration;
}

void attach_calibration(spkv_model **model, const spkv_calibration *calibration) {
    spkv_model *plain = *model;
    check(spkv_model_with_calibration(plain, calibration, model, &last_error));
    spkv_model_free(plain);
}

void save_model(const spkv_model *model, const char *path) {
    spkv_bytes *bytes;
    check(spkv_model_to_bytes(model, &bytes, &last_error));
    save_file(bytes, path);
}
