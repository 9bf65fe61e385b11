/* Who, of everyone in a store, is speaking?  usage: identify STORE AUDIO */
#include "common.h"

int main(int count, char **paths) {
    if (count != 3) stop("usage: identify STORE AUDIO");
    spkv_store *store;
    spkv_gallery *gallery;
    check(spkv_store_open(paths[1], SPKV_STORE_EXISTING, &store, &error));
    check(spkv_gallery_create(NULL, &gallery, &error));
    check(spkv_gallery_add_store(gallery, store, &error));
    spkv_store_free(store);

    spkv_session *session = hear(NULL, paths[2]);
    spkv_result best = {.size = sizeof best};
    uint64_t found;
    check(spkv_session_identify(session, gallery, &best, 1, &found, &error));
    if (best.decision == SPKV_ACCEPT) puts(spkv_gallery_id(gallery, best.index));
    else puts(best.decision == SPKV_REJECT ? "unknown" : spkv_reason_name(best.reason));
    spkv_session_free(session);
    spkv_gallery_free(gallery);
    return best.decision != SPKV_ACCEPT;
}
