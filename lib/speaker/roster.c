#include "speaker/roster.h"

#include <string.h>

#define FREE UINT32_MAX

typedef struct {
    uint64_t key;
    size_t id; /* offset in `ids` */
    uint32_t row, generation;
    uint32_t next; /* in its bucket, or among the free seats */
} seat;

static seat *seat_at(const roster *members, size_t number) {
    return (seat *)members->seats.data + number;
}

static uint32_t *seat_number(const roster *members, size_t row) {
    return cell_of(&members->rows, COLUMN_SEAT, row);
}

static char *id_of(const roster *members, const seat *taken) {
    return (char *)members->ids.data + taken->id;
}

/* Keys are hashes, or else consecutive, in which case so are their buckets. */
static uint32_t *bucket_of(const roster *members, uint64_t key) {
    return &members->buckets[(key ^ key >> 32) & (members->bucket_count - 1)];
}

static void file_seat(roster *members, uint32_t number) {
    uint32_t *bucket = bucket_of(members, seat_at(members, number)->key);
    seat_at(members, number)->next = *bucket;
    *bucket = number + 1;
}

static bool reserve_buckets(roster *members, size_t total) {
    if (members->buckets && total <= members->bucket_count) return true;
    size_t count = 16;
    while (count < total) count *= 2;
    uint32_t *buckets = spkv_alloc(count, sizeof *buckets);
    if (!buckets) return false;
    spkv_free(members->buckets);
    members->buckets = buckets;
    members->bucket_count = count;
    for (size_t row = 0; row < members->rows.count; row++)
        file_seat(members, *seat_number(members, row));
    return true;
}

/* The ids of those who have left are dropped whenever more room is needed. */
static bool reserve_ids(roster *members, size_t more) {
    growing_array *ids = &members->ids, kept = {0};
    if (!members->dead_id_bytes || more <= ids->capacity - ids->size)
        return spkv_array_reserve(ids, more);
    if (!spkv_array_reserve(&kept, 2 * (ids->size - members->dead_id_bytes + more))) return false;
    for (size_t row = 0; row < members->rows.count; row++) {
        seat *taken = seat_at(members, *seat_number(members, row));
        const char *id = id_of(members, taken);
        taken->id = kept.size;
        spkv_array_append(&kept, id, strlen(id) + 1);
    }
    spkv_free(ids->data);
    *ids = kept;
    members->dead_id_bytes = 0;
    return true;
}

spkv_status spkv_roster_reserve(roster *members, size_t count, size_t id_bytes, spkv_error *error) {
    if (count > INT32_MAX - members->rows.count)
        return FAIL(error, SPKV_ERROR_LIMIT, "a gallery holds at most %d voiceprints", INT32_MAX);
    bool reserved = spkv_rows_reserve(&members->rows, count) &&
                    spkv_array_reserve(&members->seats, count * sizeof(seat)) &&
                    reserve_buckets(members, members->rows.count + count) &&
                    reserve_ids(members, id_bytes);
    return reserved ? SPKV_OK : FAIL_MEMORY(error);
}

void spkv_roster_add(roster *members, const newcomer *added) {
    size_t row = members->rows.count;
    uint32_t number = members->free_seat ? members->free_seat - 1 : (uint32_t)row;
    if (members->free_seat) members->free_seat = seat_at(members, number)->next;
    else spkv_array_append(&members->seats, NULL, sizeof(seat));
    *seat_at(members, number) =
        (seat){added->key, members->ids.size, (uint32_t)row, members->generation};
    file_seat(members, number);
    spkv_array_append(&members->ids, added->id, added->id_length);
    spkv_array_append(&members->ids, "", 1);
    spkv_rows_set(&members->rows, row, added->entry, added->voiceprint);
    *seat_number(members, row) = number;
}

void spkv_roster_remove(roster *members, size_t row) {
    uint32_t number = *seat_number(members, row);
    seat *left = seat_at(members, number);
    uint32_t *link = bucket_of(members, left->key);
    while (*link != number + 1) link = &seat_at(members, *link - 1)->next;
    *link = left->next;
    size_t id_bytes = strlen(id_of(members, left)) + 1;
    spkv_wipe(id_of(members, left), id_bytes);
    members->dead_id_bytes += id_bytes;
    *left = (seat){.row = FREE, .next = members->free_seat};
    members->free_seat = number + 1;
    members->generation++;
    spkv_rows_remove(&members->rows, row);
    if (row < members->rows.count)
        seat_at(members, *seat_number(members, row))->row = (uint32_t)row;
}

size_t spkv_roster_find(const roster *members, uint64_t key, const char *id, size_t but) {
    for (uint32_t link = members->buckets ? *bucket_of(members, key) : 0; link;) {
        const seat *taken = seat_at(members, link - 1);
        if (taken->key == key && taken->row != but &&
            (!id || strcmp(id, id_of(members, taken)) == 0))
            return taken->row;
        link = taken->next;
    }
    return NO_ROW;
}

newcomer spkv_roster_get(const roster *members, size_t row, void *entry) {
    const seat *taken = seat_at(members, *seat_number(members, row));
    const char *id = id_of(members, taken);
    spkv_rows_get(&members->rows, row, entry);
    return (newcomer){taken->key, id, strlen(id), entry, voiceprint_at(&members->rows, row)};
}

uint64_t spkv_roster_index(const roster *members, size_t row) {
    uint32_t number = *seat_number(members, row);
    return (uint64_t)seat_at(members, number)->generation << 32 | number;
}

const char *spkv_roster_id(const roster *members, uint64_t index) {
    if ((uint32_t)index >= members->seats.size / sizeof(seat)) return NULL;
    const seat *taken = seat_at(members, (uint32_t)index);
    return taken->row != FREE && taken->generation == index >> 32 ? id_of(members, taken) : NULL;
}

void spkv_roster_free(roster *members) {
    spkv_rows_free(&members->rows);
    spkv_free(members->seats.data);
    spkv_free(members->ids.data);
    spkv_free(members->buckets);
}
