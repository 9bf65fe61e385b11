/* Keeps a voiceprint and its model as bytes, as in a database of your own, and moves the speaker to
 * a newer model from audio that the old one accepts.  usage: own_storage OWNER CALLER */
#include "common.h"

/* Two columns of your table. Many rows can share the model, by its fingerprint. */
typedef struct {
    spkv_bytes *voiceprint, *model;
} row;

static row enroll_row(const char *model_name, const char *path) {
    spkv_model *model;
    check(spkv_model_builtin(model_name, &model, &error));
    spkv_voiceprint *voiceprint =
        enroll(&(spkv_setup){.size = sizeof(spkv_setup), .model = model}, path);
    row saved;
    check(spkv_voiceprint_to_bytes(voiceprint, &saved.voiceprint, &error));
    check(spkv_model_to_bytes(model, &saved.model, &error));
    spkv_voiceprint_free(voiceprint);
    spkv_model_free(model);
    return saved;
}

static int accepts(row saved, const char *path) {
    spkv_model *model;
    spkv_voiceprint *voiceprint;
    check(spkv_model_from_bytes(spkv_bytes_data(saved.model), spkv_bytes_size(saved.model), &model,
                                &error));
    check(spkv_voiceprint_from_bytes(spkv_bytes_data(saved.voiceprint),
                                     spkv_bytes_size(saved.voiceprint), &voiceprint, &error));
    spkv_session *session = hear(&(spkv_setup){.size = sizeof(spkv_setup), .model = model}, path);
    spkv_result result = {.size = sizeof result};
    check(spkv_session_verify(session, voiceprint, &result, &error));
    spkv_session_free(session);
    spkv_voiceprint_free(voiceprint);
    spkv_model_free(model);
    return result.decision == SPKV_ACCEPT;
}

static void free_row(row saved) {
    spkv_bytes_free(saved.voiceprint);
    spkv_bytes_free(saved.model);
}

int main(int count, char **paths) {
    if (count != 3) stop("usage: own_storage OWNER CALLER");
    row saved = enroll_row("full-band", paths[1]);
    /* A false accept here would hand over the account, so in earnest ask for a second factor. */
    int accepted = accepts(saved, paths[2]);
    if (accepted) {
        free_row(saved);
        saved = enroll_row("embedding", paths[2]);
        printf("moved to the newer model, which %s the first recording\n",
               accepts(saved, paths[1]) ? "accepts" : "rejects");
    }
    free_row(saved);
    return !accepted;
}
