/* A store and a gallery of a million made-up voiceprints, or of as many as the argument says.
 * Prints "name<TAB>value". Run by tests/store/server.py, it times PostgreSQL and not SQLite. */
#include "../store/places.h"
#include "synthetic.h"
#include "timing.h"

enum { FEW = 10, BATCH_SIZE = 10000, LOOKUPS = 200, CHANGES = 100, SHARES = 10, LOADS = 3 };

static saved form;
static size_t many = 1000000;

static const char *id_of(size_t number) {
    static char id[32];
    snprintf(id, sizeof id, "%07zu", number);
    return id;
}

static spkv_store *filled_store(const char *place, size_t count) {
    static char ids[BATCH_SIZE][32];
    static const char *id_list[BATCH_SIZE];
    static spkv_voiceprint *voiceprints[BATCH_SIZE];
    spkv_store *store = store_at(place);
    size_t batch = count < BATCH_SIZE ? count : BATCH_SIZE;
    for (size_t first = 0; first < count; first += batch) {
        for (size_t i = 0; i < batch; i++) {
            id_list[i] = memcpy(ids[i], id_of(first + i), sizeof ids[i]);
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
    spkv_voiceprint *voiceprint;
    spkv_model *model;
    OK(spkv_store_get, store, id_of((size_t)uniform(&seed, 0, (double)count)), &voiceprint, &model);
    if (clip.count) {
        OK(spkv_session_reset, session);
        OK(spkv_session_feed, session, clip.samples, clip.count);
        OK(spkv_session_finish, session);
    }
    OK(spkv_session_verify, session, voiceprint, &(spkv_result){.size = sizeof(spkv_result)});
    spkv_voiceprint_free(voiceprint);
    spkv_model_free(model);
}

static spkv_gallery *time_loading(const char *name, spkv_store *store, uint32_t shares) {
    spkv_gallery *gallery = NULL;
    double fastest = INFINITY, least_work = INFINITY;
    for (int run = 0; run < LOADS; run++) {
        spkv_gallery_free(gallery);
        OK(spkv_gallery_create, NULL, &gallery);
        double start = now();
        clock_t work = clock();
        OK(spkv_gallery_follow, gallery, store, 0, shares, NULL);
        least_work = fmin(least_work, (double)(clock() - work) / CLOCKS_PER_SEC);
        fastest = fmin(fastest, now() - start);
    }
    printf("%s-s\t%.2f\n%s-own-cpu-s\t%.2f\n", name, fastest / 1e9, name, least_work);
    return gallery;
}

/* Each change is a transaction of its own: a third each are removed, replaced and new. */
static void time_following(spkv_gallery *gallery, spkv_store *store) {
    double fastest = INFINITY, writing = now();
    for (size_t run = 0; run < RUNS; run++) {
        for (size_t i = 0; i < CHANGES; i++) {
            const char *id = id_of(many / CHANGES * i + run + (i % 3 == 2 ? many : 0));
            if (i % 3) OK(spkv_store_put, store, id, reader, NULL, SPKV_PUT_REPLACE);
            else OK(spkv_store_remove, store, id);
        }
        spkv_gallery_report report = {.size = sizeof report};
        double start = now();
        OK(spkv_gallery_follow, gallery, store, 0, 1, &report);
        fastest = fmin(fastest, now() - start);
        assert_true(!report.reloaded && report.put == CHANGES * 2 / 3);
    }
    printf("one-change-ms\t%.2f\n", (now() - writing) / 1e6 / RUNS / CHANGES);
    printf("following-100-changes-ms\t%.2f\n", fastest / 1e6);
    TIME("following-none-us", 1e3, OK(spkv_gallery_follow, gallery, store, 0, 1, NULL));
}

int main(int count, char **words) {
    if (count > 1) many = strtoul(words[1], NULL, 10);
    reader = enroll_speaker(NULL, READER);
    form = saved_voiceprint(reader);
    sound clip = speech(READER, 4), none = silence(0);
    spkv_session *session = hear(NULL, clip);
    spkv_store *few = filled_store(new_place(), FEW);
    double start = now();
    spkv_store *store = filled_store(new_place(), many);
    printf("voiceprint-bytes\t%zu\nfilling-s\t%.1f\n", form.size, (now() - start) / 1e9);
    TIME("verify-among-many-us", LOOKUPS * 1e3,
         for (int i = 0; i < LOOKUPS; i++) verify_one(store, many, session, clip));
    TIME("claim-among-few-us", LOOKUPS * 1e3,
         for (int i = 0; i < LOOKUPS; i++) verify_one(few, FEW, session, none));
    TIME("claim-among-many-us", LOOKUPS * 1e3,
         for (int i = 0; i < LOOKUPS; i++) verify_one(store, many, session, none));
    spkv_gallery_free(time_loading("loading-a-tenth", store, SHARES));
    size_t before = memory_in_use();
    spkv_gallery *gallery = time_loading("loading", store, 1);
    printf("gallery-bytes-each\t%zu\n", (memory_in_use() - before) / many);
    spkv_result best[10] = {{.size = sizeof *best}};
    TIME("search-ms", 1e6,
         OK(spkv_session_identify, session, gallery, best, COUNT_OF(best), &(uint64_t){0}));
    time_following(gallery, store);
    spkv_gallery_free(gallery);
    spkv_store_free(few);
    spkv_store_free(store);
    spkv_session_free(session);
    spkv_voiceprint_free(reader);
    return 0;
}
