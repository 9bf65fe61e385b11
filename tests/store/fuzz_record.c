/* A speaker's row in an SQLite store. The first byte says whether the note's check is repaired, and
 * each three after it change one byte of a sound row, or cut it there. */
#include "../fuzz/exercise.h"
#include "store/store.h"

static spkv_session *session;
static spkv_voiceprint *voiceprint;

typedef struct {
    unsigned char data[8192];
    size_t size;
} row_copy;

static spkv_status keep_row(void *shared, const cell *row, spkv_error *error) {
    (void)error;
    row_copy *copy = shared;
    memcpy(copy->data, row->bytes.data, copy->size = row->bytes.size);
    return SPKV_OK;
}

static void repair_note(row_copy *row) {
    unsigned char *saved_note = row->data + sizeof "id" + voiceprint->size + sizeof(uint32_t);
    uint32_t size;
    memcpy(&size, saved_note - sizeof size, sizeof size);
    record stored = {.id = {row->data, strlen("id")}, .note = {saved_note, MIN(size, 4096U)}};
    note found = {0};
    growing_array repaired = {0};
    spkv_note_read(&stored, &found);
    if (spkv_note_write(&found, stored.id, &repaired))
        memcpy(saved_note, repaired.data, repaired.size);
    spkv_free(repaired.data);
}

static void damage(spkv_store *store, const uint8_t *data, size_t size) {
    row_copy row = {0};
    spkv_db_query(store->db, "SELECT data FROM records", (parameters){0}, keep_row, &row, NULL);
    for (size_t i = 1; i + 3 <= size; i += 3) {
        size_t place = ((size_t)data[i] << 8 | data[i + 1]) % row.size;
        row.data[place] ^= data[i + 2];
        if (!data[i + 2]) row.size = place + 1;
    }
    if (size && data[0] % 2) repair_note(&row);
    spkv_db_run(store->db, "UPDATE records SET data = ?4",
                (parameters){.blobs = {{row.data, row.size}}}, NULL);
}

static int32_t remove_speaker(void *store, const spkv_speaker_info *speaker) {
    spkv_store_remove(store, speaker->id, NULL);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!session) session = hear(NULL, speech(READER, 3));
    if (!voiceprint) voiceprint = enroll_speaker(NULL, READER);
    spkv_store *store;
    spkv_gallery *gallery;
    spkv_bytes *bytes;
    spkv_result result = {.size = sizeof result};
    OK(spkv_store_open, NULL, SPKV_STORE_CREATE, &store);
    OK(spkv_store_put, store, "id", voiceprint, NULL, SPKV_PUT_NEW);
    damage(store, data, size);
    OK(spkv_gallery_create, NULL, &gallery);
    OK(spkv_gallery_follow, gallery, store, 0, 1, NULL);
    check_result(spkv_session_identify(session, gallery, &result, 1, &(uint64_t){0}, NULL),
                 &result);
    bool is_forged = size && data[0] % 2;
    if (!is_forged && spkv_gallery_count(gallery) && strcmp(spkv_gallery_id(gallery, 0), "id") != 0)
        abort();
    spkv_store_export(store, NULL, 0, &bytes, NULL);
    OK(spkv_store_survey, store, 0, remove_speaker, store);
    spkv_bytes_free(bytes);
    spkv_gallery_free(gallery);
    spkv_store_free(store);
    return 0;
}
