/* A store and a gallery of a million made-up voiceprints. Prints "name<TAB>value". */
#include "synthetic.h"
#include "timing.h"

enum { MANY = 1000000, FEW = 10, BATCH_SIZE = 10000, LOOKUPS = 200 };

static spkv_store *filled_store(const char *name, saved form, size_t count) {
    static char ids[BATCH_SIZE][16];
    static const char *id_list[BATCH_SIZE];
    static spkv_voiceprint *voiceprints[BATCH_SIZE];
    spkv_store *store;
    OK(spkv_store_open, temporary_path(name), SPKV_STORE_CREATE, &store);
    size_t batch = count < BATCH_SIZE ? count : BATCH_SIZE;
    for (size_t first = 0; first < count; first += batch) {
        for (size_t i = 0; i < batch; i++) {
            snprintf(ids[i], sizeof ids[i], "%07zu", first + i);
            id_list[i] = ids[i];
            voiceprints[i] = synthetic_voiceprint(form.data, form.size, first + i);
        }
        OK(spkv_store_put_batch, store, id_list, (const spkv_voiceprint **)voiceprints, batch, NULL,
           SPKV_PUT_NEW);
        for (size_t i = 0; i < batch; i++) spkv_voiceprint_free(voiceprints[i]);
    }
    return store;
}

/* Fetches a random speaker and judges a claim, after hearing `clip` unless it is empty. */
static void verify_one(spkv_store *store, size_t count, spkv_session *session, sound clip) {
    static uint64_t seed = 1;
    char id[32];
    snprintf(id, sizeof id, "%07zu", (size_t)uniform(&seed, 0, (double)count));
    spkv_voiceprint *voiceprint;
    spkv_model *model;
    OK(spkv_store_get, store, id, &voiceprint, &model);
    if (clip.count) {
        OK(spkv_session_reset, session);
        OK(spkv_session_feed, session, clip.samples, clip.count);
        OK(spkv_session_finish, session);
    }
    OK(spkv_session_verify, session, voiceprint, &(spkv_result){.size = sizeof(spkv_result)});
    spkv_voiceprint_free(voiceprint);
    spkv_model_free(model);
}

int main(void) {
    spkv_voiceprint *reader = enroll_speaker(NULL, READER);
    sound clip = speech(READER, 4), none = silence(0);
    spkv_session *session = hear(NULL, clip);
    spkv_store *few = filled_store("few.db", saved_voiceprint(reader), FEW);
    double start = now();
    spkv_store *many = filled_store("many.db", saved_voiceprint(reader), MANY);
    printf("filling-s\t%.1f\n", (now() - start) / 1e9);
    TIME("verify-among-few-us", LOOKUPS * 1e3,
         for (int i = 0; i < LOOKUPS; i++) verify_one(few, FEW, session, clip));
    TIME("verify-among-many-us", LOOKUPS * 1e3,
         for (int i = 0; i < LOOKUPS; i++) verify_one(many, MANY, session, clip));
    TIME("claim-among-few-us", LOOKUPS * 1e3,
         for (int i = 0; i < LOOKUPS; i++) verify_one(few, FEW, session, none));
    TIME("claim-among-many-us", LOOKUPS * 1e3,
         for (int i = 0; i < LOOKUPS; i++) verify_one(many, MANY, session, none));
    spkv_gallery *gallery;
    OK(spkv_gallery_create, NULL, &gallery);
    size_t before = memory_in_use();
    start = now();
    OK(spkv_gallery_add_store, gallery, many);
    printf("loading-s\t%.1f\ngallery-bytes-each\t%zu\n", (now() - start) / 1e9,
           (memory_in_use() - before) / MANY);
    spkv_result best[10] = {{.size = sizeof *best}};
    TIME("search-ms", 1e6,
         OK(spkv_session_identify, session, gallery, best, COUNT_OF(best), &(uint64_t){0}));
    spkv_gallery_free(gallery);
    spkv_store_free(few);
    spkv_store_free(many);
    spkv_session_free(session);
    spkv_voiceprint_free(reader);
    return 0;
}
