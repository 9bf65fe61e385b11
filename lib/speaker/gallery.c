#include "speaker/gallery.h"

#include <string.h>

#include "base/text.h"

spkv_status spkv_gallery_create(const spkv_setup *setup, spkv_gallery **gallery,
                                spkv_error *error) {
    REQUIRE_OUTPUT(gallery);
    spkv_gallery *made = spkv_alloc(1, sizeof *made);
    if (!made) return FAIL_MEMORY(error);
    made->changing = (mutex)MUTEX_INITIALISER;
    made->lock = (shared_lock)SHARED_LOCK_INITIALISER;
    spkv_status status = spkv_engine_init(&made->core, setup, error);
    if (status == SPKV_OK) status = spkv_engine_equip(&made->core, error);
    if (status == SPKV_OK) made->members.rows = spkv_rows_empty(&made->core);
    if (status == SPKV_OK) *gallery = made;
    else spkv_gallery_free(made);
    return status;
}

void spkv_gallery_free(spkv_gallery *gallery) {
    if (!gallery) return;
    spkv_roster_free(&gallery->members);
    spkv_engine_release(&gallery->core);
    shared_lock_destroy(&gallery->lock);
    mutex_destroy(&gallery->changing);
    spkv_free(gallery);
}

roster spkv_gallery_aside(const spkv_gallery *gallery) {
    const roster *members = &gallery->members;
    return (roster){.rows = spkv_rows_empty(&gallery->core),
                    .generation = members->generation + (members->rows.count > 0)};
}

spkv_status spkv_gallery_check_unbound(const spkv_gallery *gallery, spkv_error *error) {
    if (!gallery->followed.shares) return SPKV_OK;
    return FAIL(error, SPKV_ERROR_STATE, "the gallery follows a store; change the store instead");
}

void spkv_gallery_swap(spkv_gallery *gallery, roster *aside) {
    lock_alone(&gallery->lock);
    roster old = gallery->members;
    gallery->members = *aside;
    unlock(&gallery->lock);
    *aside = old;
}

spkv_status spkv_gallery_take(spkv_gallery *gallery, roster *aside, spkv_error *error) {
    roster *members = &gallery->members;
    if (!members->rows.count) {
        spkv_gallery_swap(gallery, aside);
        return SPKV_OK;
    }
    char entry[MAX_ENTRY];
    lock_alone(&gallery->lock);
    spkv_status status = spkv_roster_reserve(members, aside->rows.count, aside->ids.size, error);
    for (size_t row = 0; status == SPKV_OK && row < aside->rows.count; row++) {
        newcomer added = spkv_roster_get(aside, row, entry);
        spkv_roster_add(members, &added);
    }
    unlock(&gallery->lock);
    return status;
}

/* One who stays under the same id keeps their index. Returns whether someone has left. */
static bool merge_one(roster *members, const roster *aside, uint64_t key) {
    char entry[MAX_ENTRY];
    size_t old = spkv_roster_find(members, key, NULL, NO_ROW),
           fresh = spkv_roster_find(aside, key, NULL, NO_ROW);
    newcomer added = fresh == NO_ROW ? (newcomer){0} : spkv_roster_get(aside, fresh, entry);
    if (added.id && spkv_roster_find(members, key, added.id, NO_ROW) != NO_ROW) {
        spkv_rows_set(&members->rows, old, added.entry, added.voiceprint);
        return false;
    }
    if (old != NO_ROW) spkv_roster_remove(members, old);
    if (added.id) spkv_roster_add(members, &added);
    return old != NO_ROW;
}

spkv_status spkv_gallery_merge(spkv_gallery *gallery, const roster *aside, const int64_t *keys,
                               size_t count, uint64_t *removed, spkv_error *error) {
    if (!count) return SPKV_OK;
    lock_alone(&gallery->lock);
    spkv_status status =
        spkv_roster_reserve(&gallery->members, aside->rows.count, aside->ids.size, error);
    for (size_t i = 0; status == SPKV_OK && i < count; i++)
        *removed += merge_one(&gallery->members, aside, (uint64_t)keys[i]);
    unlock(&gallery->lock);
    return status;
}

static bool remove_all(roster *members, const char *id, size_t but) {
    uint64_t key = spkv_hash(id, strlen(id));
    size_t before = members->rows.count;
    for (size_t row; (row = spkv_roster_find(members, key, id, but)) != NO_ROW;) {
        spkv_roster_remove(members, row);
        if (but == members->rows.count) but = row;
    }
    return members->rows.count < before;
}

static spkv_status place(roster *members, const newcomer *added, bool replaces, spkv_error *error) {
    size_t row = replaces ? spkv_roster_find(members, added->key, added->id, NO_ROW) : NO_ROW;
    if (row == NO_ROW) {
        TRY(spkv_roster_reserve(members, 1, added->id_length + 1, error));
        spkv_roster_add(members, added);
    } else {
        spkv_rows_set(&members->rows, row, added->entry, added->voiceprint);
        remove_all(members, added->id, row);
    }
    return SPKV_OK;
}

/* Without a voiceprint, it removes. */
static spkv_status change(spkv_gallery *gallery, const char *given,
                          const spkv_voiceprint *voiceprint, bool replaces, spkv_error *error) {
    char id[MAX_ID + 1], entry[MAX_ENTRY];
    TRY(spkv_gallery_check_unbound(gallery, error));
    TRY(spkv_check_id(given, error));
    /* It may be the gallery's own string, which the change wipes or moves. */
    size_t length = strlen(given);
    memcpy(id, given, length + 1);
    if (voiceprint) TRY(spkv_entry_make(&gallery->core, voiceprint, entry, error));
    newcomer added = {spkv_hash(id, length), id, length, entry, voiceprint};
    spkv_status status = SPKV_OK;
    lock_alone(&gallery->lock);
    if (voiceprint) status = place(&gallery->members, &added, replaces, error);
    else if (!remove_all(&gallery->members, id, NO_ROW))
        status = FAIL(error, SPKV_ERROR_NOT_FOUND, "'%.200s' is not in the gallery", id);
    unlock(&gallery->lock);
    return status;
}

static spkv_status change_in_turn(spkv_gallery *gallery, const char *id,
                                  const spkv_voiceprint *voiceprint, bool replaces,
                                  spkv_error *error) {
    mutex_lock(&gallery->changing);
    spkv_status status = change(gallery, id, voiceprint, replaces, error);
    mutex_unlock(&gallery->changing);
    return status;
}

spkv_status spkv_gallery_add(spkv_gallery *gallery, const char *id,
                             const spkv_voiceprint *voiceprint, spkv_error *error) {
    REQUIRE(gallery != NULL && voiceprint != NULL);
    return change_in_turn(gallery, id, voiceprint, false, error);
}

spkv_status spkv_gallery_replace(spkv_gallery *gallery, const char *id,
                                 const spkv_voiceprint *voiceprint, spkv_error *error) {
    REQUIRE(gallery != NULL && voiceprint != NULL);
    return change_in_turn(gallery, id, voiceprint, true, error);
}

spkv_status spkv_gallery_remove(spkv_gallery *gallery, const char *id, spkv_error *error) {
    REQUIRE(gallery != NULL);
    return change_in_turn(gallery, id, NULL, false, error);
}

uint64_t spkv_gallery_count(const spkv_gallery *gallery) {
    if (!gallery) return 0;
    lock_shared(&gallery->lock);
    size_t count = gallery->members.rows.count;
    unlock(&gallery->lock);
    return count;
}

uint64_t spkv_gallery_index(const spkv_gallery *gallery, uint64_t position) {
    if (!gallery) return UINT64_MAX;
    lock_shared(&gallery->lock);
    uint64_t index = position < gallery->members.rows.count
                         ? spkv_roster_index(&gallery->members, (size_t)position)
                         : UINT64_MAX;
    unlock(&gallery->lock);
    return index;
}

const char *spkv_gallery_id(const spkv_gallery *gallery, uint64_t index) {
    return gallery ? spkv_roster_id(&gallery->members, index) : NULL;
}

spkv_status spkv_gallery_copy_id(const spkv_gallery *gallery, uint64_t index, char *id,
                                 uint32_t capacity, spkv_error *error) {
    REQUIRE(gallery != NULL && id != NULL && capacity > MAX_ID);
    lock_shared(&gallery->lock);
    const char *found = spkv_roster_id(&gallery->members, index);
    if (found) memcpy(id, found, strlen(found) + 1);
    unlock(&gallery->lock);
    return found ? SPKV_OK : FAIL(error, SPKV_ERROR_NOT_FOUND, "no member has that index now");
}
