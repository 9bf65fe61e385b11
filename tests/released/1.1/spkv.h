/* libspkv tells whether a voice is the one that was enrolled.
 *
 *     spkv_audio_format format = {sizeof format, 16000, 1, SPKV_S16};
 *     spkv_enrollment_create(NULL, &format, &enrollment, NULL);
 *     spkv_enrollment_feed(enrollment, owner_samples, owner_count, NULL);
 *     spkv_enrollment_finish(enrollment, &voiceprint, NULL);
 *
 *     spkv_result result = {sizeof result};
 *     spkv_session_create(NULL, &format, &session, NULL);
 *     spkv_session_feed(session, caller_samples, caller_count, NULL);
 *     spkv_session_finish(session, NULL);
 *     spkv_session_verify(session, voiceprint, &result, NULL);
 *     if (result.decision == SPKV_ACCEPT) open_the_door();
 *
 * The words are checked only if the enrolment had the option "phrase". There is no liveness check:
 * a recording or a clone of the owner's voice can pass. See docs/security.md.
 *
 * Conventions
 * - A call that can fail returns a status and takes an optional spkv_error last. On failure it
 *   changes nothing, sets a handle that it would have returned to NULL, and leaves its handles
 *   usable.
 * - A struct starts with its size, which the caller sets. An array of structs is laid out by the
 *   size in its first element. Later releases add fields at the end, and add enum values.
 * - The caller owns every handle that a call returns, and frees it with its _free call, which
 *   accepts NULL. Handles keep alive what they need, so they can be freed in any order.
 * - Other pointers that are passed in are only borrowed for the call, and strings that come back
 *   live as long as their handle, unless a comment says otherwise. Text is UTF-8.
 * - Models, calibrations, voiceprints, galleries and stores can be shared between threads. Every
 *   other handle belongs to one thread at a time. */
#ifndef SPKV_H
#define SPKV_H

#include <stdint.h>

#if defined(_WIN32) && defined(SPKV_BUILDING_SHARED)
#define SPKV_API __declspec(dllexport)
#elif defined(SPKV_BUILDING_SHARED)
#define SPKV_API __attribute__((visibility("default")))
#else
#define SPKV_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct spkv_bytes spkv_bytes;
typedef struct spkv_options spkv_options;
typedef struct spkv_extractor spkv_extractor;
typedef struct spkv_model spkv_model;
typedef struct spkv_calibration spkv_calibration;
typedef struct spkv_voiceprint spkv_voiceprint;
typedef struct spkv_session spkv_session;
typedef struct spkv_enrollment spkv_enrollment;
typedef struct spkv_gallery spkv_gallery;
typedef struct spkv_diarizer spkv_diarizer;
typedef struct spkv_store spkv_store;
typedef struct spkv_trainer spkv_trainer;
typedef struct spkv_calibrator spkv_calibrator;
typedef struct spkv_sound spkv_sound;
typedef struct spkv_strategy spkv_strategy;

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef int32_t spkv_status;
enum {
    SPKV_OK = 0,
    SPKV_ERROR_ARGUMENT = 1,         /* NULL, a wrong struct size or a value out of range */
    SPKV_ERROR_STATE = 2,            /* a call out of order */
    SPKV_ERROR_MEMORY = 3,           /* an allocation failed */
    SPKV_ERROR_IO = 4,               /* a file could not be read or written */
    SPKV_ERROR_OPTION = 5,           /* an unknown option, or a bad value for one */
    SPKV_ERROR_AUDIO = 6,            /* samples that are not finite or are far beyond full scale */
    SPKV_ERROR_DAMAGED = 7,          /* bytes or a file that are not what they should be */
    SPKV_ERROR_NEWER_FORMAT = 8,     /* saved by a later release */
    SPKV_ERROR_MISMATCH = 9,         /* made for another model, strategy or options */
    SPKV_ERROR_LIMIT = 10,           /* past a limit in docs/api.md */
    SPKV_ERROR_UNSUPPORTED = 11,     /* left out of this build, or not offered by this strategy */
    SPKV_ERROR_NOT_FOUND = 12,       /* no such id, name or file */
    SPKV_ERROR_EXISTS = 13,          /* the id is taken */
    SPKV_ERROR_CONFLICT = 14,        /* the store has another voiceprint or calibration by now */
    SPKV_ERROR_BUSY = 15,            /* the store stayed locked for a minute */
    SPKV_ERROR_CANCELLED = 16,       /* a progress callback asked to stop */
    SPKV_ERROR_TOO_LITTLE = 17,      /* not enough usable speech, speakers or trials */
    SPKV_ERROR_OTHER_VOICE = 18,     /* the audio is not the enrolled voice */
    SPKV_ERROR_RATE_TOO_STRICT = 19, /* the calibration cannot vouch for that false-accept rate */
    SPKV_ERROR_UNAVAILABLE = 20,     /* the store's server cannot be reached; try again later */
    SPKV_ERROR_OUTCOME_UNKNOWN = 21  /* the one failure after which the store may have changed */
};

/* Filled when a call fails, and left alone otherwise. */
typedef struct spkv_error {
    uint32_t size;
    spkv_status status;
    char message[504];
} spkv_error;

/* "MAJOR.MINOR.PATCH". These and the other _name calls return static strings, never NULL. */
SPKV_API const char *spkv_version(void);
/* The fastest kernels for this CPU: "avx512", "avx2", "neon-dot", "neon", "wasm" or "portable". */
SPKV_API const char *spkv_kernels_name(void);
SPKV_API const char *spkv_status_name(spkv_status status);

/* ---- Bytes ----------------------------------------------------------------------------------- */

/* What the _to_bytes calls return, or a copy of your own. The data is wiped when it is freed. */
SPKV_API spkv_status spkv_bytes_create(const void *data, uint64_t size, spkv_bytes **bytes,
                                       spkv_error *error);
SPKV_API const void *spkv_bytes_data(const spkv_bytes *bytes);
SPKV_API uint64_t spkv_bytes_size(const spkv_bytes *bytes);
/* Replaces the file whole or not at all. It is created readable by its owner alone. */
SPKV_API spkv_status spkv_bytes_save(const spkv_bytes *bytes, const char *path, spkv_error *error);
SPKV_API void spkv_bytes_free(spkv_bytes *bytes);

/* ---- Options and set-up ---------------------------------------------------------------------- */

/* Names and values, listed in docs/api.md. The call that uses them checks them, and names the one
 * that is unknown or out of range. Text that spells a number counts as that number. */
SPKV_API spkv_status spkv_options_create(spkv_options **options, spkv_error *error);
SPKV_API spkv_status spkv_options_set_number(spkv_options *options, const char *name, double value,
                                             spkv_error *error);
SPKV_API spkv_status spkv_options_set_text(spkv_options *options, const char *name,
                                           const char *value, spkv_error *error);
SPKV_API void spkv_options_free(spkv_options *options);

/* How to enrol and score. Any field can be NULL, and so can the pointer to the whole struct. */
typedef struct spkv_setup {
    uint32_t size;
    /* NULL: the one that the model names, which is "embedding" if there is no model either. The
     * table must outlive the handles that are made with it. */
    const spkv_strategy *strategy;
    const spkv_model *model;             /* NULL: the built-in model that the strategy names */
    const spkv_calibration *calibration; /* NULL: the model's own, if it has one that fits */
    const spkv_options *options;         /* such as "false-accept", which is 0.01 unless set */
    /* Up to 8 voices whose speech sessions and enrolments leave out, such as an agent's. */
    const spkv_voiceprint *const *ignored;
    uint64_t ignored_count;
} spkv_setup;

/* ---- Audio and features ---------------------------------------------------------------------- */

enum {
    SPKV_S16 = 1,  /* int16_t */
    SPKV_F32 = 2,  /* float, with full scale at 1 */
    SPKV_ULAW = 3, /* uint8_t, G.711 */
    SPKV_ALAW = 4  /* uint8_t, G.711 */
};

/* Channels are interleaved, and mixed unless the option "channel" chooses one. A count of samples
 * is per channel. */
typedef struct spkv_audio_format {
    uint32_t size;
    uint32_t rate;     /* 8000 to 192000 */
    uint32_t channels; /* 1 to 32 */
    int32_t encoding;
} spkv_audio_format;

/* Turns audio into one row of features every 10 ms. It computes what `model` uses, or with a NULL
 * model what the feature options say. */
SPKV_API spkv_status spkv_extractor_create(const spkv_model *model, const spkv_options *options,
                                           const spkv_audio_format *format,
                                           spkv_extractor **extractor, spkv_error *error);
SPKV_API uint32_t spkv_extractor_dimension(const spkv_extractor *extractor);
/* The most rows that feeding `count` samples can yield; with 0, that finishing can. */
SPKV_API uint64_t spkv_extractor_capacity(const spkv_extractor *extractor, uint64_t count);
/* Writes `*rows` rows to `features`, and each row's probability of speech to `speech`, which can be
 * NULL. Both hold `capacity` rows. Rows lag the audio by up to 350 ms. */
SPKV_API spkv_status spkv_extractor_feed(spkv_extractor *extractor, const void *samples,
                                         uint64_t count, float *features, float *speech,
                                         uint64_t capacity, uint64_t *rows, spkv_error *error);
/* Writes the remaining rows, and leaves the extractor ready for another recording. */
SPKV_API spkv_status spkv_extractor_finish(spkv_extractor *extractor, float *features,
                                           float *speech, uint64_t capacity, uint64_t *rows,
                                           spkv_error *error);
SPKV_API void spkv_extractor_free(spkv_extractor *extractor);

/* ---- Models ---------------------------------------------------------------------------------- */

typedef struct spkv_model_info {
    uint32_t size;
    uint32_t dimension;    /* of a row of features */
    uint64_t fingerprint;  /* of everything but the calibrations */
    const char *strategy;  /* the one that is used unless the caller names another */
    uint32_t filters;      /* mel filters */
    uint32_t bands;        /* equal parts that both the features and the filters divide into */
    uint32_t mixtures;     /* Gaussians or code vectors; 0 for a network */
    uint32_t calibrations; /* how many the model brings */
} spkv_model_info;

/* `name` is "embedding", "full-band", "multi-band" or "codebook". */
SPKV_API spkv_status spkv_model_builtin(const char *name, spkv_model **model, spkv_error *error);
SPKV_API spkv_status spkv_model_from_file(const char *path, spkv_model **model, spkv_error *error);
SPKV_API spkv_status spkv_model_from_bytes(const void *data, uint64_t size, spkv_model **model,
                                           spkv_error *error);
SPKV_API spkv_status spkv_model_to_bytes(const spkv_model *model, spkv_bytes **bytes,
                                         spkv_error *error);
SPKV_API spkv_status spkv_model_describe(const spkv_model *model, spkv_model_info *info,
                                         spkv_error *error);
/* A copy of the model that brings `calibration`, in place of any for the same strategy and
 * options. The fingerprint stays, and so existing voiceprints still fit. */
SPKV_API spkv_status spkv_model_with_calibration(const spkv_model *model,
                                                 const spkv_calibration *calibration,
                                                 spkv_model **calibrated, spkv_error *error);
SPKV_API void spkv_model_free(spkv_model *model);

/* ---- Voiceprints ----------------------------------------------------------------------------- */

typedef struct spkv_voiceprint_info {
    uint32_t size;
    uint32_t takes;
    uint64_t model_fingerprint;
    const char *strategy; /* the one that enrolled it */
    double speech_seconds;
} spkv_voiceprint_info;

SPKV_API spkv_status spkv_voiceprint_from_bytes(const void *data, uint64_t size,
                                                spkv_voiceprint **voiceprint, spkv_error *error);
SPKV_API spkv_status spkv_voiceprint_to_bytes(const spkv_voiceprint *voiceprint, spkv_bytes **bytes,
                                              spkv_error *error);
SPKV_API spkv_status spkv_voiceprint_describe(const spkv_voiceprint *voiceprint,
                                              spkv_voiceprint_info *info, spkv_error *error);
SPKV_API void spkv_voiceprint_free(spkv_voiceprint *voiceprint);

/* ---- Results --------------------------------------------------------------------------------- */

/* Thresholds on a result's `llr`. A reject means a stranger; weak evidence is undecided. */
enum { SPKV_UNDECIDED = 0, SPKV_ACCEPT = 1, SPKV_REJECT = 2 };

/* Why a result is undecided, or why a take was not enrolled. */
enum {
    SPKV_REASON_NONE = 0,
    SPKV_REASON_NO_SPEECH = 1,
    SPKV_REASON_NEEDS_MORE_SPEECH = 2,
    SPKV_REASON_TOO_NOISY = 3,
    SPKV_REASON_CLIPPED = 4,
    SPKV_REASON_UNCALIBRATED = 5,      /* no calibration fits the set-up, or takes so short */
    SPKV_REASON_GALLERY_TOO_LARGE = 6, /* given by release 1.0 alone */
    SPKV_REASON_UNFAMILIAR_AUDIO = 7,  /* such as a whisper, a wrong sample rate or an effect */
    SPKV_REASON_SEVERAL_VOICES = 8,    /* choose a "channel", or ignore the other voices */
    SPKV_REASON_WRONG_PHRASE = 9       /* with a reject: these are not the enrolled words */
};

typedef struct spkv_result {
    uint32_t size;
    int32_t decision;
    int32_t reason;
    uint32_t speaker_stopped; /* 1 once speech has been followed by 0.7 s without any */
    double score;             /* higher is more alike; cohort-normalised; NaN without speech */
    double raw_score;         /* the strategy's own, such as a cosine; NaN without speech */
    double llr;               /* ln of P(audio | owner) / P(audio | impostor); NaN if unknown */
    double speech_seconds;    /* that the score rests on */
    double needed_seconds;    /* more speech to ask for, with SPKV_REASON_NEEDS_MORE_SPEECH */
    double snr_db;            /* an estimate, from 0 to 40 */
    uint64_t first_sample;    /* the stretch of audio that was scored */
    uint64_t end_sample;
    uint64_t index;      /* in the gallery, if there is one */
    uint32_t narrowband; /* 1 for telephone audio, at whatever rate it is stored */
    uint32_t is_final;   /* 1 after spkv_session_finish */
    /* The rest are 0 without the option "follow". */
    uint32_t still_talking; /* 1 if the voice that was scored seems to be the one speaking now */
    uint32_t changes;       /* of speaker, so far */
    uint64_t change_sample; /* where the latest was */
} spkv_result;

SPKV_API const char *spkv_decision_name(int32_t decision);
SPKV_API const char *spkv_reason_name(int32_t reason);

/* ---- Sessions -------------------------------------------------------------------------------- */

/* Listens to one speaker, with no claim made yet. Feeding never allocates, audio of any length
 * fits, and results do not depend on how the audio was cut into chunks.
 *
 * Results can be read at any time. A running result rests on the speech up to the last checkpoint
 * (about 1 s, 2 s, then every 3 s). It is held to a stricter threshold, so a caller may act on the
 * first accept. With the option "window", results rest on the last few seconds alone.
 *
 * With embeddings and a calibration, a result rests on one voice. A short stretch of another is
 * left out, and more makes it undecided. With the option "follow", it rests on the speech since
 * the last change of speaker or long silence, and the false-accept rate holds for the whole call.
 * See docs/conversations.md. */
SPKV_API spkv_status spkv_session_create(const spkv_setup *setup, const spkv_audio_format *format,
                                         spkv_session **session, spkv_error *error);
SPKV_API spkv_status spkv_session_feed(spkv_session *session, const void *samples, uint64_t count,
                                       spkv_error *error);
/* Ends the audio. Results are final from here on. */
SPKV_API spkv_status spkv_session_finish(spkv_session *session, spkv_error *error);
/* Reopens a finished session for another utterance of the same attempt, as after
 * SPKV_REASON_NEEDS_MORE_SPEECH. Results then rest on all of its speech, and the false-accept rate
 * holds for the attempt as a whole. */
SPKV_API spkv_status spkv_session_continue(spkv_session *session, spkv_error *error);
/* Forgets the audio, ready for another speaker. */
SPKV_API spkv_status spkv_session_reset(spkv_session *session, spkv_error *error);
SPKV_API spkv_status spkv_session_verify(spkv_session *session, const spkv_voiceprint *voiceprint,
                                         spkv_result *result, spkv_error *error);
/* The same at a site whose speakers, or some of them, are in `peers`. If ten or more all suit the
 * audio unusually well, as through one odd microphone, the `llr` is lowered. It is never raised. */
SPKV_API spkv_status spkv_session_verify_among(spkv_session *session,
                                               const spkv_voiceprint *voiceprint,
                                               const spkv_gallery *peers, spkv_result *result,
                                               spkv_error *error);
/* One row of a score matrix: what spkv_session_verify_among says of each voiceprint in the gallery.
 * `results` holds at least as many as the gallery does, and is filled by position. */
SPKV_API spkv_status spkv_session_verify_each(spkv_session *session, const spkv_gallery *gallery,
                                              spkv_result *results, uint64_t capacity,
                                              spkv_error *error);
/* The best `*count` matches, best first. Only the first can be an accept, and a reject there means
 * "unknown". The false-accept rate holds for the search as a whole. Without speech there is one
 * undecided result, whose index means nothing. An empty gallery is SPKV_ERROR_NOT_FOUND. */
SPKV_API spkv_status spkv_session_identify(spkv_session *session, const spkv_gallery *gallery,
                                           spkv_result *results, uint64_t capacity, uint64_t *count,
                                           spkv_error *error);
/* The voice as a unit vector of `*count` values; 512 always fit. The dot product of two is their
 * raw score, to within 0.01. SPKV_ERROR_UNSUPPORTED if the strategy has none. */
SPKV_API spkv_status spkv_session_embedding(spkv_session *session, float *embedding,
                                            uint32_t capacity, uint32_t *count, spkv_error *error);
/* A voiceprint that has also learnt from this finished session, to follow a voice as it changes.
 * It needs a clear accept against the voiceprint as it was enrolled, or the status is
 * SPKV_ERROR_OTHER_VOICE. All that is ever learnt this way weighs at most a third of the whole. */
SPKV_API spkv_status spkv_session_adapt(spkv_session *session, const spkv_voiceprint *voiceprint,
                                        spkv_voiceprint **adapted, spkv_error *error);
SPKV_API void spkv_session_free(spkv_session *session);

/* Enrols a speaker under the set-up `to`, from one recording that their voiceprint clearly accepts
 * under `from`. Otherwise the status is SPKV_ERROR_OTHER_VOICE. */
SPKV_API spkv_status spkv_voiceprint_move(const spkv_voiceprint *voiceprint, const spkv_setup *from,
                                          const spkv_setup *to, const spkv_audio_format *format,
                                          const void *samples, uint64_t count,
                                          spkv_voiceprint **moved, spkv_error *error);

/* ---- Enrolment ------------------------------------------------------------------------------- */

typedef struct spkv_enrollment_progress {
    uint32_t size;
    uint32_t percent; /* at 100, spkv_enrollment_finish has enough */
    int32_t reason;   /* what to tell the person about the current take, or else the last one */
    uint32_t takes;   /* that were kept */
    double speech_seconds;
    double needed_seconds;
} spkv_enrollment_progress;

/* Collects takes of one speaker: three of a pass phrase, or 5 s of speech in any number. More
 * speech, and speech from other days and devices, makes a better voiceprint. `format` can be NULL
 * if every take comes from spkv_enrollment_add_session. */
SPKV_API spkv_status spkv_enrollment_create(const spkv_setup *setup,
                                            const spkv_audio_format *format,
                                            spkv_enrollment **enrollment, spkv_error *error);
/* Tops up an existing voiceprint. Call it before the first take. A take that the voiceprint would
 * not accept is then refused, unless the option "trusted-top-up" is 1. */
SPKV_API spkv_status spkv_enrollment_resume(spkv_enrollment *enrollment,
                                            const spkv_voiceprint *voiceprint, spkv_error *error);
SPKV_API spkv_status spkv_enrollment_feed(spkv_enrollment *enrollment, const void *samples,
                                          uint64_t count, spkv_error *error);
/* Keeps the audio fed since the last take, or drops it and says why: SPKV_ERROR_TOO_LITTLE if it
 * has no speech or several voices, or is too noisy, clipped or unfamiliar, SPKV_ERROR_OTHER_VOICE
 * if it is clearly someone else. Either way the next take can begin. */
SPKV_API spkv_status spkv_enrollment_end_take(spkv_enrollment *enrollment, spkv_error *error);
/* The same for a finished session with the same set-up, whose audio format can differ. */
SPKV_API spkv_status spkv_enrollment_add_session(spkv_enrollment *enrollment, spkv_session *session,
                                                 spkv_error *error);
SPKV_API spkv_status spkv_enrollment_report(const spkv_enrollment *enrollment,
                                            spkv_enrollment_progress *progress, spkv_error *error);
/* Ends a take that is under way and yields the voiceprint. After SPKV_ERROR_TOO_LITTLE the
 * enrolment can go on. */
SPKV_API spkv_status spkv_enrollment_finish(spkv_enrollment *enrollment,
                                            spkv_voiceprint **voiceprint, spkv_error *error);
SPKV_API void spkv_enrollment_free(spkv_enrollment *enrollment);

/* ---- Galleries ------------------------------------------------------------------------------- */

/* Many voiceprints, laid out for search by sessions with the same set-up. One thread can change it
 * while others search; each search sees it as it was before a call or after it. A forked child can
 * use its copy if no call on it was under way.
 *
 * A result's `index` names a member for as long as they stay, and nobody afterwards. It is their
 * position, from 0, until someone has left. */
SPKV_API spkv_status spkv_gallery_create(const spkv_setup *setup, spkv_gallery **gallery,
                                         spkv_error *error);
/* An id can have several voiceprints. */
SPKV_API spkv_status spkv_gallery_add(spkv_gallery *gallery, const char *id,
                                      const spkv_voiceprint *voiceprint, spkv_error *error);
/* Adds it, in place of any that the id has. */
SPKV_API spkv_status spkv_gallery_replace(spkv_gallery *gallery, const char *id,
                                          const spkv_voiceprint *voiceprint, spkv_error *error);
SPKV_API spkv_status spkv_gallery_remove(spkv_gallery *gallery, const char *id, spkv_error *error);
/* Adds everyone in the store. A voiceprint of another model or strategy is SPKV_ERROR_MISMATCH. */
SPKV_API spkv_status spkv_gallery_add_store(spkv_gallery *gallery, spkv_store *store,
                                            spkv_error *error);
/* Adds up to `most` of the store's speakers who fit the set-up and are sound. The choice is fixed
 * by their ids. It is quick in a store of any size, since it looks at no more than 32 times `most`.
 */
SPKV_API spkv_status spkv_gallery_add_sample(spkv_gallery *gallery, spkv_store *store,
                                             uint32_t most, spkv_error *error);

/* What one call of spkv_gallery_follow did, and whom it passed over. */
typedef struct spkv_gallery_report {
    uint32_t size;
    uint32_t reloaded; /* 1 if it read the whole store, and so replaced every member */
    uint64_t put;
    uint64_t removed;
    uint64_t on_other_models; /* or of other strategies */
    uint64_t damaged;         /* spkv_store_survey names them */
} spkv_gallery_report;

/* Makes the gallery hold the store's speakers who fit its set-up. The first call, on an empty
 * gallery, loads them. Later ones read only what has changed since, and so can come before every
 * search. From then on the gallery changes in no other way.
 *
 * With `shares` above 1, and at most 4096, it holds only part number `share`, from 0; docs/store.md
 * says how to merge the parts' results. `report` can be NULL. */
SPKV_API spkv_status spkv_gallery_follow(spkv_gallery *gallery, spkv_store *store, uint32_t share,
                                         uint32_t shares, spkv_gallery_report *report,
                                         spkv_error *error);
SPKV_API uint64_t spkv_gallery_count(const spkv_gallery *gallery);
/* Of the member at that position; UINT64_MAX past the end. */
SPKV_API uint64_t spkv_gallery_index(const spkv_gallery *gallery, uint64_t position);
/* NULL if no member has the index. The string lives until the gallery changes. */
SPKV_API const char *spkv_gallery_id(const spkv_gallery *gallery, uint64_t index);
/* The same while another thread may change the gallery. `capacity` is at least 1025. After
 * SPKV_ERROR_NOT_FOUND, the member has left since the search: search again. */
SPKV_API spkv_status spkv_gallery_copy_id(const spkv_gallery *gallery, uint64_t index, char *id,
                                          uint32_t capacity, spkv_error *error);
SPKV_API void spkv_gallery_free(spkv_gallery *gallery);

/* ---- Conversations --------------------------------------------------------------------------- */

typedef struct spkv_turn {
    uint32_t size;
    uint32_t speaker; /* from 0, in the order in which they first speak */
    uint64_t first_sample;
    uint64_t end_sample;
} spkv_turn;

/* Finds who spoke when in one recording, with a strategy that has embeddings. `speakers` is how
 * many there are, at most 64, or 0 to find out. Unlike a session, it allocates as it is fed. */
SPKV_API spkv_status spkv_diarizer_create(const spkv_setup *setup, const spkv_audio_format *format,
                                          uint32_t speakers, spkv_diarizer **diarizer,
                                          spkv_error *error);
SPKV_API spkv_status spkv_diarizer_feed(spkv_diarizer *diarizer, const void *samples,
                                        uint64_t count, spkv_error *error);
/* Ends the audio, and counts what it found. The calls below need it. */
SPKV_API spkv_status spkv_diarizer_finish(spkv_diarizer *diarizer, uint32_t *speakers,
                                          uint64_t *turns, spkv_error *error);
/* In the order of time. `turns` holds at least as many as there are. */
SPKV_API spkv_status spkv_diarizer_turns(const spkv_diarizer *diarizer, spkv_turn *turns,
                                         uint64_t capacity, spkv_error *error);
/* A finished session of one speaker's voice alone, to enrol, verify or identify. */
SPKV_API spkv_status spkv_diarizer_session(const spkv_diarizer *diarizer, uint32_t speaker,
                                           spkv_session **session, spkv_error *error);
SPKV_API void spkv_diarizer_free(spkv_diarizer *diarizer);

/* ---- The store ------------------------------------------------------------------------------- */

enum {
    SPKV_STORE_EXISTING = 0, /* a missing file, or missing tables, is SPKV_ERROR_NOT_FOUND */
    SPKV_STORE_CREATE = 1
};

enum {
    SPKV_PUT_NEW = 0, /* an id that is taken is SPKV_ERROR_EXISTS */
    SPKV_PUT_REPLACE = 1
};

/* Only the library makes one. Of a voiceprint that cannot be read, the fields are 0 and "". */
typedef struct spkv_speaker_info {
    uint32_t size;
    uint32_t takes;
    uint64_t model_fingerprint;
    const char *strategy;
    double speech_seconds;
    const char *id;
    const char *damage; /* NULL, or why the speaker cannot be verified */
} spkv_speaker_info;

/* Return 0 to go on, or anything else to stop with SPKV_ERROR_CANCELLED. What they are given lives
 * for the call. */
typedef int32_t (*spkv_id_callback)(void *user_data, const char *id);
typedef int32_t (*spkv_speaker_callback)(void *user_data, const spkv_speaker_info *speaker);

/* Voiceprints by id, with the models and calibrations that they need. `path` is an SQLite file that
 * processes can share, a "postgresql://" address that machines can share, or NULL for a store in
 * memory. An id is 1 to 1024 bytes of text. Each call is one transaction, and is on disk when it
 * returns. A kind of store that the build lacks is SPKV_ERROR_UNSUPPORTED. See docs/store.md.
 *
 * A process may fork at any time, but the child must open its own store. There, calls on an
 * inherited one are SPKV_ERROR_STATE, and freeing it does nothing; one in memory is simply copied.
 * A fork waits, for at most 10 s, for other threads' calls on SQLite stores. */
SPKV_API spkv_status spkv_store_open(const char *path, int32_t mode, spkv_store **store,
                                     spkv_error *error);
/* `model` is the one that the voiceprint was made with. It can be NULL if it is built in or is in
 * the store already. Its calibrations come along, but for any that is built in or that the store
 * has replaced. If the store has another of a user's own, the status is SPKV_ERROR_CONFLICT unless
 * the mode is SPKV_PUT_REPLACE. */
SPKV_API spkv_status spkv_store_put(spkv_store *store, const char *id,
                                    const spkv_voiceprint *voiceprint, const spkv_model *model,
                                    int32_t mode, spkv_error *error);
SPKV_API spkv_status spkv_store_put_batch(spkv_store *store, const char *const *ids,
                                          const spkv_voiceprint *const *voiceprints, uint64_t count,
                                          const spkv_model *model, int32_t mode, spkv_error *error);
/* Saves a topped-up or adapted voiceprint, unless someone else has changed or removed `old`. */
SPKV_API spkv_status spkv_store_update(spkv_store *store, const char *id,
                                       const spkv_voiceprint *old, const spkv_voiceprint *updated,
                                       spkv_error *error);
/* The same for a speaker who moves to another model, which is taken as by spkv_store_put. */
SPKV_API spkv_status spkv_store_update_with_model(spkv_store *store, const char *id,
                                                  const spkv_voiceprint *old,
                                                  const spkv_voiceprint *updated,
                                                  const spkv_model *model, spkv_error *error);
/* Also yields the model to verify with, bringing the store's calibrations, unless `model` is NULL.
 */
SPKV_API spkv_status spkv_store_get(spkv_store *store, const char *id, spkv_voiceprint **voiceprint,
                                    spkv_model **model, spkv_error *error);
/* That model alone. */
SPKV_API spkv_status spkv_store_get_model(spkv_store *store, uint64_t fingerprint,
                                          spkv_model **model, spkv_error *error);
/* Leaves none of the speaker's bytes in an SQLite store's files; for PostgreSQL see
 * docs/security.md. It also removes a speaker who is damaged. */
SPKV_API spkv_status spkv_store_remove(spkv_store *store, const char *id, spkv_error *error);
SPKV_API spkv_status spkv_store_remove_batch(spkv_store *store, const char *const *ids,
                                             uint64_t count, spkv_error *error);
SPKV_API spkv_status spkv_store_count(spkv_store *store, uint64_t *count, spkv_error *error);
/* Calls back with each id, in the order of their bytes. A damaged id has a stand-in, such as
 * "damaged#17", which every call takes. */
SPKV_API spkv_status spkv_store_list(spkv_store *store, spkv_id_callback callback, void *user_data,
                                     spkv_error *error);
/* The same, saying who is on which model and who is damaged. Unless `most` is 0, it looks at no
 * more speakers than that. */
SPKV_API spkv_status spkv_store_survey(spkv_store *store, uint64_t most,
                                       spkv_speaker_callback callback, void *user_data,
                                       spkv_error *error);
/* From now on, spkv_store_get yields the calibration with its model, which must be built in
 * or in the store. */
SPKV_API spkv_status spkv_store_put_calibration(spkv_store *store,
                                                const spkv_calibration *calibration,
                                                spkv_error *error);
/* The named speakers, or with NULL `ids` everyone, and their models, as portable bytes. A
 * damaged speaker is SPKV_ERROR_DAMAGED, and is named; the others can be exported by name. */
SPKV_API spkv_status spkv_store_export(spkv_store *store, const char *const *ids, uint64_t count,
                                       spkv_bytes **bytes, spkv_error *error);
/* Calibrations come along as with spkv_store_put. With SPKV_PUT_REPLACE, so does one that the store
 * has replaced. */
SPKV_API spkv_status spkv_store_import(spkv_store *store, const void *data, uint64_t size,
                                       int32_t mode, spkv_error *error);
SPKV_API void spkv_store_free(spkv_store *store);

/* ---- Training and calibration ---------------------------------------------------------------- */

/* `done` runs from 0 to 1. Return 0 to go on, or anything else to cancel. */
typedef int32_t (*spkv_progress_callback)(void *user_data, double done);

/* Trains the background model that `strategy` needs, from a bounded sample of the audio. The same
 * audio, in the same order, gives the same model on any number of threads. Networks are trained
 * by examples/train instead. */
SPKV_API spkv_status spkv_trainer_create(const spkv_strategy *strategy, const spkv_options *options,
                                         spkv_trainer **trainer, spkv_error *error);
/* Adds one whole recording. */
SPKV_API spkv_status spkv_trainer_add(spkv_trainer *trainer, const char *speaker,
                                      const spkv_audio_format *format, const void *samples,
                                      uint64_t count, spkv_error *error);
/* `progress` can be NULL; it is called on the caller's thread. The model has no calibration. */
SPKV_API spkv_status spkv_trainer_finish(spkv_trainer *trainer, spkv_progress_callback progress,
                                         void *user_data, spkv_model **model, spkv_error *error);
SPKV_API void spkv_trainer_free(spkv_trainer *trainer);

/* One recording in memory, mixed to one channel of floats: at most 2^28 samples. */
SPKV_API spkv_status spkv_sound_create(const spkv_audio_format *format, const void *samples,
                                       uint64_t count, spkv_sound **sound, spkv_error *error);
SPKV_API const float *spkv_sound_samples(const spkv_sound *sound);
/* These change `sound` but not its length, and keep it below full scale. The other sound can have
 * any rate. The noise starts where `seed` says, and the ratio is taken below 4 kHz. */
SPKV_API spkv_status spkv_sound_convolve(spkv_sound *sound, const spkv_sound *impulse,
                                         spkv_error *error);
SPKV_API spkv_status spkv_sound_add_noise(spkv_sound *sound, const spkv_sound *noise, double snr_db,
                                          uint64_t seed, spkv_error *error);
SPKV_API void spkv_sound_free(spkv_sound *sound);

enum { SPKV_COHORT = 0x7fffffff };

/* Labelled clips to calibrate on. The fields after `read` can be 0. */
typedef struct spkv_protocol {
    uint32_t size;
    uint32_t threads;
    uint64_t clips;
    const char *const *speakers; /* of each clip */
    /* Makes that clip's sound, which the library frees. It is called from any of the threads. */
    spkv_status (*read)(void *user_data, uint64_t clip, spkv_sound **sound);
    /* Of each clip. Only the speakers of one population meet; SPKV_COHORT marks a new cohort. */
    const uint32_t *populations;
    spkv_progress_callback progress; /* called from one of the threads at a time */
    void *user_data;
    const spkv_sound *const *noises, *const *impulses; /* besides those that the library makes */
    uint32_t noise_count, impulse_count;
} spkv_protocol;

/* Calibrates as the tool does: it enrols and tries the speakers through many channels, on one side
 * and on both. See docs/training.md. The result is the same on any number of threads. */
SPKV_API spkv_status spkv_calibrate(const spkv_setup *setup, const spkv_protocol *protocol,
                                    spkv_calibration **calibration, spkv_error *error);

/* Learns what scores mean from trials of your own making, among 15 speakers or more. Add any cohort
 * first, then voiceprints, then sessions. Each session is tried against the voiceprints of its
 * group, which is one population under one condition; the hardest groups count most. The set-up's
 * calibration, if there is one, supplies the cohort and whatever these trials say nothing about. */
SPKV_API spkv_status spkv_calibrator_create(const spkv_setup *setup, spkv_calibrator **calibrator,
                                            spkv_error *error);
/* Builds a new cohort, of at most 4096 other speakers, for a strategy that has embeddings. */
SPKV_API spkv_status spkv_calibrator_add_cohort(spkv_calibrator *calibrator,
                                                const spkv_voiceprint *voiceprint,
                                                spkv_error *error);
SPKV_API spkv_status spkv_calibrator_add_voiceprint(spkv_calibrator *calibrator, const char *group,
                                                    const char *speaker,
                                                    const spkv_voiceprint *voiceprint,
                                                    spkv_error *error);
/* The session is finished, and its audio is in none of the group's voiceprints. */
SPKV_API spkv_status spkv_calibrator_add_session(spkv_calibrator *calibrator, const char *group,
                                                 const char *speaker, spkv_session *session,
                                                 spkv_error *error);
SPKV_API spkv_status spkv_calibrator_finish(spkv_calibrator *calibrator,
                                            spkv_calibration **calibration, spkv_error *error);
SPKV_API void spkv_calibrator_free(spkv_calibrator *calibrator);

typedef struct spkv_calibration_info {
    uint32_t size;
    uint32_t cohort; /* speakers */
    uint64_t model_fingerprint;
    const char *strategy;
    double strictest_rate; /* the lowest false-accept rate that it vouches for */
} spkv_calibration_info;

/* The calibration that a set-up would use, or SPKV_ERROR_NOT_FOUND. */
SPKV_API spkv_status spkv_calibration_from_setup(const spkv_setup *setup,
                                                 spkv_calibration **calibration, spkv_error *error);
SPKV_API spkv_status spkv_calibration_from_bytes(const void *data, uint64_t size,
                                                 spkv_calibration **calibration, spkv_error *error);
SPKV_API spkv_status spkv_calibration_to_bytes(const spkv_calibration *calibration,
                                               spkv_bytes **bytes, spkv_error *error);
SPKV_API spkv_status spkv_calibration_describe(const spkv_calibration *calibration,
                                               spkv_calibration_info *info, spkv_error *error);
SPKV_API void spkv_calibration_free(spkv_calibration *calibration);

/* Work on many clips at once, on the threads that training uses. */
typedef struct spkv_job {
    uint32_t size;
    uint32_t threads; /* 1 to 64, the caller's among them */
    uint64_t count;
    /* Called for each index below `count`, on any of the threads. */
    void *(*produce)(void *user_data, uint64_t index);
    /* Optional. Gets the products one at a time, in the order of their indices. After it returns
     * anything but 0, no more are begun, and the status is SPKV_ERROR_CANCELLED. */
    int32_t (*consume)(void *user_data, uint64_t index, void *product);
    void *user_data;
} spkv_job;

SPKV_API spkv_status spkv_job_run(const spkv_job *job, spkv_error *error);

/* ---- Strategies ------------------------------------------------------------------------------ */

/* The built-in strategy of that name, or NULL. */
SPKV_API const spkv_strategy *spkv_strategy_find(const char *name);
/* The built-in strategies in turn, the default first; NULL past the end. */
SPKV_API const spkv_strategy *spkv_strategy_at(uint32_t index);

/* The rest of this file is for writing a strategy; see docs/strategies.md. */

typedef struct spkv_option_info {
    uint32_t size;
    uint32_t integer; /* 1 if only whole numbers are allowed */
    const char *name;
    const char *help;
    const char *choices; /* such as "none|cms|bias", whose value is the position; or NULL */
    double default_value;
    double minimum;
    double maximum;
} spkv_option_info;

/* What the library hands to each function of a strategy. Only the library makes one. */
typedef struct spkv_context {
    uint32_t size;
    const spkv_model_info *model;
    const double *options; /* the values, in the order of the strategy's table */
    void *user_data;
    void *scratch; /* of the planned size, for use within one call; NULL while planning */
} spkv_context;

/* Up to 420 consecutive rows: speech and the short pauses around it. */
typedef struct spkv_frames {
    uint32_t size;
    uint32_t count;
    const float *features; /* count x dimension */
    const float *powers;   /* count x filters: the mel filters' outputs */
    const float *speech;   /* count: the probability of speech */
} spkv_frames;

/* Sizes in bytes, but for the embedding. They arrive as 0. */
typedef struct spkv_plan {
    uint32_t size;
    uint32_t state;
    uint32_t scratch;
    uint32_t payload;
    uint32_t embedding; /* values, a multiple of 4 and at most 512; 0 if there is none */
} spkv_plan;

/* A state is plain memory that the library copies, so it holds no pointers. A payload is the
 * strategy's part of a voiceprint; it comes back from storage with the planned size, but its
 * values may be anything. Both are aligned for any scalar type. The functions are called from
 * many threads at once, each with a context of its own. */
struct spkv_strategy {
    uint32_t size;
    uint32_t version; /* of the payload; a voiceprint with another is refused */
    const char *name; /* at most 63 bytes, as is payload_name */
    /* Strategies with the same payload name score each other's voiceprints. NULL: `name`. */
    const char *payload_name;
    const char *model; /* the built-in model whose kind of features it wants */
    const spkv_option_info *options;
    uint32_t option_count; /* at most 16 */
    void *user_data;

    /* Fills in the sizes, or returns SPKV_ERROR_MISMATCH for a model that it cannot use. */
    spkv_status (*plan)(const spkv_context *context, spkv_plan *plan);
    /* Optional. The state starts as zeros, and then goes through this. */
    void (*reset)(const spkv_context *context, void *state);
    void (*feed)(const spkv_context *context, void *state, const spkv_frames *frames);
    /* Optional. Work that all claims share, done once after the last feed. */
    void (*conclude)(const spkv_context *context, void *state);
    /* Writes one take's payload, which arrives as zeros. */
    void (*enroll)(const spkv_context *context, const void *state, void *payload);
    /* Sets `payload` to `weight` times itself plus `other_weight` times `other`. NULL: payloads are
     * arrays of floats that add. */
    spkv_status (*merge)(const spkv_context *context, void *payload, double weight,
                         const void *other, double other_weight);
    /* A strategy has one of these two. With `embed`, which yields a payload's vector, the score is
     * a cosine, and the library adds cohort normalisation and fast search. Higher is more alike. */
    spkv_status (*score)(const spkv_context *context, const void *state, const void *payload,
                         double *score);
    spkv_status (*embed)(const spkv_context *context, const void *payload, float *embedding);
};

/* For models with mixtures. Statistics are mixtures x (2 x dimension + 1) floats that add. */

/* Adds the statistics of `count` rows under the background model. */
SPKV_API spkv_status spkv_gmm_accumulate(const spkv_context *context, const float *features,
                                         uint32_t count, float *statistics);
/* Writes ln p(row) under the background model, MAP-adapted to `statistics` unless they are NULL.
 * With `bands` 1 it writes `count` values. With the model's number of bands, it writes `count`
 * values for each band in turn, the other bands marginalised out. */
SPKV_API spkv_status spkv_gmm_likelihoods(const spkv_context *context, const float *statistics,
                                          double relevance, const float *features, uint32_t count,
                                          uint32_t bands, float *likelihoods);

#ifdef __cplusplus
}
#endif

#endif
