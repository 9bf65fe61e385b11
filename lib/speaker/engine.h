/* A set-up, resolved and checked: what sessions, enrolments, galleries and calibrators run on. */
#ifndef SPKV_SPEAKER_ENGINE_H
#define SPKV_SPEAKER_ENGINE_H

#include "frontend/gate.h"
#include "kernels/dispatch.h"
#include "model/voiceprint.h"
#include "strategies/context.h"

enum {
    SETTING_FALSE_ACCEPT,
    SETTING_WINDOW,
    SETTING_ENROLL_SECONDS,
    SETTING_CHANNEL,
    SETTING_TRUSTED_TOP_UP,
    SETTING_MODEL_CALIBRATION,
    SETTING_PHRASE,
    SETTING_VOICES,
    SETTING_FOLLOW,
    SETTING_LAPSE_SECONDS,
    SETTING_KERNELS,
    SETTING_COUNT
};

enum { VOICES_ONE, VOICES_ANY, VOICES_UNCHECKED };
enum { MOST_IGNORED = 8 };

/* Some speech as the sum of its stretches' unit vectors, each weighted by its length. */
typedef struct {
    float seconds, sum[MAX_EMBEDDING];
} centre;

typedef struct {
    holder_count holders;
    int count;
    centre voices[MOST_IGNORED];
    /* Of each, what a trial takes from the voiceprint; and its foil. */
    trial trials[MOST_IGNORED];
    float foils[MOST_IGNORED][MAX_EMBEDDING];
} ignored_voices;

typedef struct {
    spkv_strategy strategy;
    const spkv_strategy *strategy_address; /* which is what tells two strategies apart */
    spkv_model *model;
    spkv_calibration *calibration; /* NULL if none fits */
    ignored_voices *ignored;       /* NULL if there are none */
    double settings[SETTING_COUNT], options[MAX_OPTIONS];
    spkv_plan plan;
    strategy_context context; /* without working memory until spkv_engine_equip */
} engine;

spkv_status spkv_check_strategy(const spkv_strategy *strategy, spkv_error *error);

/* `core` starts as zeros and does not move. Call spkv_engine_release even after a failure. */
spkv_status spkv_engine_init(engine *core, const spkv_setup *given, spkv_error *error);
void spkv_engine_copy(engine *core, const engine *from);
spkv_status spkv_engine_equip(engine *core, spkv_error *error);
void spkv_engine_release(engine *core);

/* Of a foil's vector: its embedding, or else its colour, which is the take's own. */
static inline uint32_t spkv_foil_dimension(const engine *core) {
    const colour_space *colours = core->model->colours;
    return core->plan.embedding || !colours ? core->plan.embedding
                                            : ROUND_UP((uint32_t)colours->size, 4);
}

static inline bool spkv_engine_sorts_voices(const engine *core) {
    return core->plan.embedding && core->calibration &&
           core->settings[SETTING_VOICES] != VOICES_UNCHECKED;
}

const char *spkv_engine_payload_name(const engine *core);
const vector_table *spkv_engine_cohort(const engine *core);
spkv_status spkv_engine_check_voiceprint(const engine *core, const spkv_voiceprint *voiceprint,
                                         spkv_error *error);
/* Whether the two would give the same raw scores. */
spkv_status spkv_engine_check_same(const engine *core, const engine *other, spkv_error *error);
/* Turns a strategy's own status into a message. */
spkv_status spkv_engine_report(const engine *core, spkv_status status, spkv_error *error);
/* The payload's unit vector. */
spkv_status spkv_engine_embed(const engine *core, const void *payload, float *embedding,
                              spkv_error *error);
/* That of these rows alone, if they have one. `state` and `payload` are working memory. */
bool spkv_engine_embed_rows(const engine *core, const frame_rows *rows, void *state, void *payload,
                            float *embedding);
/* The strategy's own functions, with what the library does around each. */
void spkv_engine_reset(const engine *core, void *state);
void spkv_engine_enroll(const engine *core, const void *state, void *payload);
spkv_status spkv_engine_score(const engine *core, const void *state, const void *payload,
                              float *score, spkv_error *error);
spkv_status spkv_engine_merge(const engine *core, void *payload, double weight, const void *other,
                              double other_weight, spkv_error *error);

#endif
