/* Which trials a calibration makes of labelled clips. docs/training.md describes them. */
#include <inttypes.h>
#include <stdio.h>

#include "speaker/takes.h"
#include "training/calibrator.h"
#include "training/casting.h"
#include "training/channels.h"

enum {
    FEW = 3,            /* takes, and tests, through a shared channel */
    SITE_SPEAKERS = 40, /* who share one */
    BABBLE_VOICES = 6,
    MADE_NOISES = 2
};

#define LONGEST_CLIP_SECONDS 6.0
/* Shorter clips are taken for a phrase that everyone says. */
#define LONGEST_PHRASE_SECONDS 2.0
#define SHORTEST_FREE_TAKE_SECONDS 1.2F

#define WITH(kind) (1U << (kind))
#define SHARED(kind)                                                                               \
    { kind, FEW, WITH(kind) }

/* Each kind of enrolment, and the channels of the tests that it meets. */
static const struct {
    channel through;
    size_t most_takes;
    uint32_t tests;
} enrolments[] = {
    {CLEAN, MOST_TAKES, (WITH(ONE_WORD) - 1) | WITH(TELEPHONE)},
    {CLEAN, 1, WITH(CLEAN) | WITH(BRIEF)},
    {ONE_WORD, FEW, WITH(CLEAN) | WITH(BRIEF)},
    {TELEPHONE, FEW, WITH(CLEAN) | WITH(TELEPHONE)},
    SHARED(STEADY_NOISE),
    SHARED(RESPONSE),
    SHARED(ROOM),
    SHARED(LOW_PASS),
    SHARED(HIGH_PASS),
    SHARED(TILT_DOWN),
    SHARED(TILT_UP),
    SHARED(SUPPRESSOR),
    SHARED(HARD_SUPPRESSOR),
    SHARED(DISTORTION),
    SHARED(SLOWER),
    SHARED(FASTER),
};
enum { ENROLMENTS = COUNT_OF(enrolments) };

typedef struct {
    spkv_protocol given;
    spkv_calibrator *calibrator;
    cast speakers;
    surroundings around;
    spkv_sound *made[MADE_NOISES + 1];
    const spkv_sound **noises; /* all of them, then the steady ones */
    bool has_phrases;
    size_t done;
    spkv_error failure;
} protocol_run;

/* What is made of one speaker, on any thread. */
typedef struct {
    const protocol_run *run;
    const actor *who;
    spkv_error error;
    spkv_sound *clips[MOST_TAKES + MOST_TESTS];
    spkv_session *session;
    uint32_t session_rate;
    spkv_voiceprint *voiceprints[ENROLMENTS];
    growing_array trials;
    bool says_phrase;
} speaker_work;

static spkv_status read_clip(const protocol_run *run, uint64_t number, spkv_sound **clip,
                             spkv_error *error) {
    spkv_sound *whole = NULL;
    spkv_status status = run->given.read(run->given.user_data, number, &whole);
    if (status == SPKV_OK && !whole) status = SPKV_ERROR_ARGUMENT;
    if (status != SPKV_OK) return FAIL(error, status, "clip %" PRIu64 " was not read", number);
    *clip = spkv_sound_middle(whole, LONGEST_CLIP_SECONDS);
    spkv_sound_free(whole);
    return *clip ? SPKV_OK : FAIL_MEMORY(error);
}

static spkv_status read_clips(speaker_work *work, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++)
        TRY(read_clip(work->run, work->who->clips[i], &work->clips[i], &work->error));
    const spkv_sound *clip = work->clips[first];
    work->says_phrase = (double)clip->count <= LONGEST_PHRASE_SECONDS * clip->rate;
    return SPKV_OK;
}

static spkv_status listen_at(speaker_work *work, uint32_t rate) {
    if (work->session && work->session_rate == rate) return spkv_session_reset(work->session, NULL);
    spkv_session_free(work->session);
    work->session = NULL;
    work->session_rate = rate;
    spkv_audio_format format = {sizeof format, rate, 1, SPKV_F32};
    return spkv_session_make(&work->run->calibrator->core, &format, &work->session, &work->error);
}

static spkv_status hear(speaker_work *work, size_t clip, channel kind, uint64_t site) {
    spkv_sound *sound = spkv_through_channel(work->clips[clip], kind, &work->run->around, site,
                                             work->who->clips[clip]);
    if (!sound) return FAIL_MEMORY(&work->error);
    spkv_status status = listen_at(work, sound->rate);
    if (status == SPKV_OK) {
        /* These stand for the channels that nothing undoes, and for the voiceprints of 1.0. */
        work->session->core.context.as_recorded = kind >= LOW_PASS && kind <= TILT_UP;
        status = spkv_session_feed(work->session, sound->samples, sound->count, &work->error);
    }
    spkv_sound_free(sound);
    TRY(status);
    return spkv_session_finish(work->session, NULL);
}

/* A take that enrolment would refuse is left out. */
static spkv_status add_take(speaker_work *work, bool with_foil, spkv_voiceprint **voiceprint) {
    int32_t reason;
    spkv_voiceprint *grown;
    spkv_status status = spkv_take_gather(work->session, &reason, &work->error);
    if (status == SPKV_ERROR_TOO_LITTLE) return SPKV_OK;
    TRY(status);
    TRY(spkv_take_add(work->session, *voiceprint, with_foil, &grown, &work->error));
    spkv_voiceprint_free(*voiceprint);
    *voiceprint = grown;
    return SPKV_OK;
}

/* Each joins twice, once through a line, a room or a filter. Two recordings that share such a
 * channel then have close neighbours in the cohort. The other shared channels are kept out of it,
 * so that the trials also show what an unforeseen one needs. */
static spkv_status enroll_for_cohort(speaker_work *work) {
    static const channel foreseen[] = {TELEPHONE, TELEPHONE, RESPONSE,  RESPONSE, RESPONSE,
                                       LOW_PASS,  HIGH_PASS, TILT_DOWN, TILT_UP};
    size_t takes = MIN(work->who->takes, (size_t)FEW);
    uint64_t site = spkv_hash(work->who->name, strlen(work->who->name));
    const channel kinds[] = {CLEAN, foreseen[site % COUNT_OF(foreseen)]};
    TRY(read_clips(work, 0, takes));
    for (size_t k = 0; k < COUNT_OF(kinds); k++)
        for (size_t i = 0; i < takes; i++) {
            TRY(hear(work, i, kinds[k], site));
            TRY(add_take(work, false, &work->voiceprints[k]));
        }
    return SPKV_OK;
}

/* A large population takes turns at the shared channels. */
static bool takes_part(const speaker_work *work, channel kind) {
    if (kind == BRIEF || kind == ONE_WORD) return !work->says_phrase;
    /* A plain mixture cannot tell voices there, and allowing for it would turn everyone away. */
    if (kind == TILT_DOWN && work->run->calibrator->core.model->kind == MODEL_MIXTURE) return false;
    size_t turn = (work->who->place + (size_t)kind * SITE_SPEAKERS) % work->who->population_size;
    return kind <= TELEPHONE || turn < SITE_SPEAKERS;
}

static spkv_status enroll_for_trials(speaker_work *work) {
    TRY(read_clips(work, 0, work->who->takes));
    for (channel kind = CLEAN; kind < CHANNELS; kind++)
        for (size_t i = 0; takes_part(work, kind) && i < work->who->takes; i++) {
            bool heard = false;
            for (size_t e = 0; e < ENROLMENTS; e++) {
                if (enrolments[e].through != kind || i >= enrolments[e].most_takes) continue;
                if (!heard) TRY(hear(work, i, kind, work->who->population));
                heard = true;
                TRY(add_take(work, true, &work->voiceprints[e]));
            }
        }
    return SPKV_OK;
}

typedef struct {
    char text[48];
} group_name;

static group_name name_group(const actor *who, size_t enrolment, channel test) {
    group_name name;
    snprintf(name.text, sizeof name.text, "%" PRIu32 "/%zu/%d", who->population, enrolment, test);
    return name;
}

static spkv_status try_session(speaker_work *work, channel kind) {
    for (size_t e = 0; e < ENROLMENTS; e++) {
        if (!(enrolments[e].tests & WITH(kind))) continue;
        spkv_status status =
            spkv_calibrator_try(work->run->calibrator, name_group(work->who, e, kind).text,
                                work->who->name, work->session, &work->trials, &work->error);
        if (status != SPKV_ERROR_NOT_FOUND) TRY(status);
    }
    return SPKV_OK;
}

static spkv_status try_tests(speaker_work *work) {
    const actor *who = work->who;
    TRY(read_clips(work, who->takes, who->tests));
    for (channel kind = CLEAN; kind < CHANNELS; kind++) {
        if (kind == ONE_WORD || !takes_part(work, kind)) continue;
        size_t tests = kind > TELEPHONE ? MIN(who->tests, (size_t)FEW) : who->tests;
        for (size_t i = 0; i < tests; i++) {
            TRY(hear(work, who->takes + i * who->tests / tests, kind, who->population));
            TRY(try_session(work, kind));
        }
    }
    return SPKV_OK;
}

static spkv_status keep_for_cohort(protocol_run *run, speaker_work *work) {
    for (size_t e = 0; e < ENROLMENTS; e++)
        if (work->voiceprints[e])
            TRY(spkv_calibrator_add_cohort(run->calibrator, work->voiceprints[e], &work->error));
    return SPKV_OK;
}

static spkv_status keep_voiceprints(protocol_run *run, speaker_work *work) {
    run->has_phrases |= work->says_phrase;
    for (size_t e = 0; e < ENROLMENTS; e++)
        for (channel test = CLEAN; work->voiceprints[e] && test < CHANNELS; test++)
            if (enrolments[e].tests & WITH(test))
                TRY(spkv_calibrator_add_voiceprint(
                    run->calibrator, name_group(work->who, e, test).text, work->who->name,
                    work->voiceprints[e], &work->error));
    return SPKV_OK;
}

static spkv_status keep_trials(protocol_run *run, speaker_work *work) {
    return spkv_calibrator_keep(run->calibrator, work->who->name, &work->trials, &work->error);
}

/* Work on each of some speakers: in parallel, and then in order. */
typedef struct {
    protocol_run *run;
    const actor *actors;
    size_t count;
    spkv_status (*make)(speaker_work *work);
    spkv_status (*keep)(protocol_run *run, speaker_work *work);
} stage;

static void *produce(void *user_data, uint64_t index) {
    const stage *now = user_data;
    speaker_work *work = spkv_alloc(1, sizeof *work);
    if (!work) return NULL;
    *work = (speaker_work){now->run, &now->actors[index], {sizeof work->error}};
    work->error.status = now->make(work);
    spkv_session_free(work->session);
    for (size_t i = 0; i < COUNT_OF(work->clips); i++) spkv_sound_free(work->clips[i]);
    return work;
}

static void keep_work(const stage *now, speaker_work *work) {
    protocol_run *run = now->run;
    if (work->error.status == SPKV_OK) work->error.status = now->keep(run, work);
    run->failure = work->error;
    double done = (double)++run->done / (double)(run->speakers.cohort + 2 * run->speakers.tried);
    if (run->failure.status == SPKV_OK && run->given.progress &&
        run->given.progress(run->given.user_data, done))
        spkv_error_set(&run->failure, SPKV_ERROR_CANCELLED, "calibration was cancelled");
}

static int32_t consume(void *user_data, uint64_t index, void *product) {
    (void)index;
    const stage *now = user_data;
    speaker_work *work = product;
    if (!work) return FAIL_MEMORY(&now->run->failure);
    if (now->run->failure.status == SPKV_OK) keep_work(now, work);
    for (size_t e = 0; e < ENROLMENTS; e++) spkv_voiceprint_free(work->voiceprints[e]);
    spkv_free(work->trials.data);
    spkv_free(work);
    return now->run->failure.status;
}

static spkv_status run_stage(stage now, spkv_error *error) {
    spkv_job job = {sizeof job, MAX(now.run->given.threads, 1U), now.count, produce, consume, &now};
    spkv_status status = spkv_job_run(&job, error);
    const spkv_error *failure = &now.run->failure;
    return failure->status ? FAIL(error, failure->status, "%s", failure->message) : status;
}

static spkv_status add_talkers(const protocol_run *run, spkv_sound *babble, spkv_error *error) {
    for (size_t i = 0; i < BABBLE_VOICES; i++) {
        const actor *who = &run->speakers.actors[run->speakers.tried * i / BABBLE_VOICES];
        spkv_sound *voice;
        TRY(read_clip(run, who->clips[0], &voice, error));
        double below_db = i ? 3.0 + (double)i : -10;
        spkv_status status =
            voice->count ? spkv_sound_add_noise(babble, voice, below_db, i, error) : SPKV_OK;
        spkv_sound_free(voice);
        TRY(status);
    }
    return SPKV_OK;
}

static spkv_status gather_surroundings(protocol_run *run, spkv_error *error) {
    static const float smoothings[MADE_NOISES + 1] = {0, 0.95F, 0.9F};
    size_t given = run->given.noise_count, count = given + MADE_NOISES, steady = 0;
    for (size_t i = 0; i < COUNT_OF(smoothings); i++) {
        run->made[i] = spkv_sound_hiss(16000, 10, smoothings[i], i);
        if (!run->made[i]) return FAIL_MEMORY(error);
    }
    run->noises = spkv_alloc(2 * count, sizeof *run->noises);
    if (!run->noises) return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        run->noises[i] = i < given ? run->given.noises[i] : run->made[i - given];
        if (spkv_is_steady(run->noises[i])) run->noises[count + steady++] = run->noises[i];
    }
    run->around = (surroundings){{run->noises, count},
                                 {run->noises + count, steady},
                                 {run->given.impulses, run->given.impulse_count},
                                 run->made[MADE_NOISES]};
    return add_talkers(run, run->made[MADE_NOISES], error);
}

static spkv_status run_protocol(protocol_run *run, spkv_calibration **calibration,
                                spkv_error *error) {
    engine *core = &run->calibrator->core;
    core->settings[SETTING_WINDOW] = 0;
    bool needs_cohort = core->plan.embedding && !spkv_engine_cohort(core)->count;
    TRY(spkv_cast(&run->given, needs_cohort, &run->speakers, error));
    const actor *actors = run->speakers.actors;
    size_t tried = run->speakers.tried;
    if (!tried) return FAIL(error, SPKV_ERROR_TOO_LITTLE, "no speaker has two clips");
    TRY(gather_surroundings(run, error));
    TRY(run_stage(
        (stage){run, actors + tried, run->speakers.cohort, enroll_for_cohort, keep_for_cohort},
        error));
    TRY(run_stage((stage){run, actors, tried, enroll_for_trials, keep_voiceprints}, error));
    TRY(run_stage((stage){run, actors, tried, try_tests, keep_trials}, error));
    if (!run->has_phrases) run->calibrator->least_take_seconds = SHORTEST_FREE_TAKE_SECONDS;
    return spkv_calibrator_finish(run->calibrator, calibration, error);
}

static bool are_sounds(const spkv_sound *const *sounds, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!sounds || !sounds[i] || !sounds[i]->count) return false;
    return true;
}

spkv_status spkv_calibrate(const spkv_setup *setup, const spkv_protocol *protocol,
                           spkv_calibration **calibration, spkv_error *error) {
    REQUIRE_OUTPUT(calibration);
    REQUIRE_STRUCT(protocol);
    REQUIRE(protocol->speakers != NULL && protocol->read != NULL && protocol->clips < UINT32_MAX);
    REQUIRE(are_sounds(protocol->noises, protocol->noise_count));
    REQUIRE(are_sounds(protocol->impulses, protocol->impulse_count));
    protocol_run run = {.failure.size = sizeof run.failure};
    READ_STRUCT(&run.given, protocol);
    TRY(spkv_calibrator_create(setup, &run.calibrator, error));
    spkv_status status = run_protocol(&run, calibration, error);
    for (size_t i = 0; i < COUNT_OF(run.made); i++) spkv_sound_free(run.made[i]);
    spkv_free(run.noises);
    spkv_free(run.speakers.actors);
    spkv_calibrator_free(run.calibrator);
    return status;
}
