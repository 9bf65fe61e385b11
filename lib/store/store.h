/* What a store means, on any back end. Calls are made in a transaction, unless they say not. */
#ifndef SPKV_STORE_STORE_H
#define SPKV_STORE_STORE_H

#include "base/text.h"
#include "platform/threads.h"
#include "speaker/engine.h"
#include "store/backend.h"

enum { KEPT_MODELS = 8 };

/* A model with the store's calibrations, and the rows that it was read from. */
typedef struct {
    spkv_model *model;
    int64_t checksum, last_serial;
    /* Its usual set-up, whose gallery entries are kept in the notes, once it is equipped. */
    bool is_equipped;
    uint64_t entry_key; /* 0 if there are none to keep */
    engine core;
} kept_model;

struct spkv_store {
    database *db;
    int64_t process; /* that opened it; 0 for a store in memory, which a fork copies whole */
    mutex lock;      /* held for each transaction */
    kept_model models[KEPT_MODELS];
    size_t models_read;
    /* Of the transaction under way. */
    intent purpose;
    bool has_changed_models;
    growing_array changed_slots;
};

/* transaction.c */

/* After SPKV_OK, the caller must end the transaction. */
spkv_status spkv_store_begin(spkv_store *store, intent purpose, spkv_error *error);
/* Commits if `status` is SPKV_OK, and otherwise rolls back and returns it. */
spkv_status spkv_store_end(spkv_store *store, spkv_status status, spkv_error *error);

/* notes.c: what is kept beside a voiceprint, so that galleries need not read it. */

typedef struct {
    uint64_t fingerprint;
    uint64_t key; /* of the set-up that the entry was made for; 0 if there is no entry */
    span entry;
} note;

/* Appends the saved form to `bytes`. */
bool spkv_note_write(const note *from, span id, growing_array *bytes);
/* False if the record has none, or if the note or the id is damaged. */
bool spkv_note_read(const record *stored, note *found);

/* renewal.c */

/* Makes transactions of its own. It is only for speed, and so gives up at the first failure. */
void spkv_notes_renew(spkv_store *store, uint64_t fingerprint, uint64_t key,
                      const growing_array *outdated);

/* records.c */

/* A speaker's id, or a stand-in for one that is damaged. */
typedef struct {
    char text[MAX_ID + 1];
    bool is_damaged;
} speaker_name;

/* Besides the public modes: an id may come twice, if its voiceprint is the same. */
enum { PUT_NEW_OR_REPEAT = -1 };

/* Whether a failure is one speaker's alone. */
static inline bool is_damage(spkv_status status) {
    return status == SPKV_ERROR_DAMAGED || status == SPKV_ERROR_NEWER_FORMAT ||
           status == SPKV_ERROR_NOT_FOUND || status == SPKV_ERROR_LIMIT;
}

static inline int64_t hash_of_id(span id) { return (int64_t)spkv_hash(id.data, id.size); }

spkv_status spkv_record_name(spkv_store *store, const record *stored, speaker_name *name,
                             spkv_error *error);
/* A failure's message names the speaker. */
spkv_status spkv_record_open(const record *stored, const speaker_name *name,
                             spkv_voiceprint **voiceprint, spkv_error *error);
spkv_status spkv_record_get(spkv_store *store, const char *id, spkv_voiceprint **voiceprint,
                            spkv_error *error);
/* Takes the place of the record in `new.slot`, if that is not 0, with a fresh note. */
spkv_status spkv_record_write(spkv_store *store, record new, const spkv_voiceprint *voiceprint,
                              kept_model *model, spkv_error *error);
/* `given` is the model of them all, or NULL. */
spkv_status spkv_records_put(spkv_store *store, const char *const *ids,
                             const spkv_voiceprint *const *voiceprints, uint64_t count,
                             const spkv_model *given, int32_t mode, spkv_error *error);
spkv_status spkv_record_remove(spkv_store *store, const char *id, spkv_error *error);
spkv_status spkv_records_count(spkv_store *store, int64_t *count, spkv_error *error);

/* models.c */

/* What to do when a model brings a calibration, and the store has another for the same use. */
typedef enum { REFUSE_RIVAL, PREFER_UNLESS_RETIRED, PREFER_ALWAYS } rivalry;

/* `*kept` is valid until the next call for another model. */
spkv_status spkv_stored_model(spkv_store *store, uint64_t fingerprint, kept_model **kept,
                              spkv_error *error);
/* Makes sure that the store has the model: `given` if that is not NULL, or else a built-in one. */
spkv_status spkv_stored_model_keep(spkv_store *store, uint64_t fingerprint, const spkv_model *given,
                                   rivalry rule, kept_model **kept, spkv_error *error);
spkv_status spkv_stored_model_equip(kept_model *kept, spkv_error *error);
void spkv_stored_models_forget(spkv_store *store);

/* calibrations.c */

/* Replaces `*model` by one that brings the store's calibrations. */
spkv_status spkv_calibrations_apply(spkv_store *store, spkv_model **model, spkv_error *error);
/* Takes in those that `given` brings, where `stored` is the same model as the store has it. */
spkv_status spkv_calibrations_merge(spkv_store *store, const spkv_model *stored,
                                    const spkv_model *given, rivalry rule, spkv_error *error);
spkv_status spkv_calibration_put(spkv_store *store, const spkv_calibration *calibration,
                                 spkv_error *error);
spkv_status spkv_calibration_retire(spkv_store *store, int64_t checksum, spkv_error *error);

/* changes.c: which slots each of the last transactions wrote. */

/* The stamp tells a revision from one of the same number in another store, or in a restored one. */
typedef struct {
    int64_t revision, stamp;
} store_moment;

static inline size_t slots_in(const growing_array *slots) { return slots->size / sizeof(int64_t); }

spkv_status spkv_changes_note(spkv_store *store, int64_t slot, spkv_error *error);
/* Before a commit. */
spkv_status spkv_changes_log(spkv_store *store, spkv_error *error);
/* Moves `*moment` on to now. If the log reaches back to it, `*known` is set, and `slots` gets those
 * that have changed since, once each. */
spkv_status spkv_changes_since(spkv_store *store, store_moment *moment, growing_array *slots,
                               bool *known, spkv_error *error);

#endif
