/* A note's saved form is a check, a fingerprint, a key, and the entry. */
#include <string.h>

#include "store/store.h"

enum { CHECK, FINGERPRINT, KEY, HEAD_WORDS };

/* Each step can be undone, so a change within one word always shows. */
static uint64_t fold_word(uint64_t state, uint64_t word) {
    state = (state ^ word) * 0x9e3779b97f4a7c15U;
    return state ^ state >> 32;
}

/* A word at a time, since a million of these are read at once. */
static uint64_t fold(uint64_t state, span bytes) {
    const char *next = bytes.data;
    size_t left = bytes.size;
    for (uint64_t word; left >= sizeof word; left -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        state = fold_word(state, word);
    }
    uint64_t last = 0;
    if (left) memcpy(&last, next, left);
    return fold_word(fold_word(state, last), bytes.size);
}

static uint64_t check_of(const note *of, span id) {
    return fold(fold_word(fold_word(fold(1, id), of->fingerprint), of->key), of->entry);
}

bool spkv_note_write(const note *from, span id, growing_array *bytes) {
    const uint64_t head[HEAD_WORDS] = {check_of(from, id), from->fingerprint, from->key};
    return spkv_array_append(bytes, head, sizeof head) &&
           spkv_array_append(bytes, from->entry.data, from->entry.size);
}

bool spkv_note_read(const record *stored, note *found) {
    uint64_t head[HEAD_WORDS];
    if (stored->note.size < sizeof head) return false;
    memcpy(head, stored->note.data, sizeof head);
    span entry = {(const char *)stored->note.data + sizeof head, stored->note.size - sizeof head};
    *found = (note){head[FINGERPRINT], head[KEY], entry};
    return head[CHECK] == check_of(found, stored->id);
}
