/* Speakers and models in the store's tables. Every call here is made within a transaction. */
#ifndef SPKV_STORE_TABLES_H
#define SPKV_STORE_TABLES_H

#include "model/voiceprint.h"
#include "store/database.h"

spkv_status spkv_record_get(spkv_store *store, const char *id, spkv_voiceprint **voiceprint,
                            spkv_error *error);
spkv_status spkv_record_put(spkv_store *store, const char *id, const spkv_voiceprint *voiceprint,
                            int32_t mode, spkv_error *error);
spkv_status spkv_record_remove(spkv_store *store, const char *id, spkv_error *error);

typedef spkv_status (*record_visitor)(void *shared, const char *id,
                                      const spkv_voiceprint *voiceprint, spkv_error *error);
spkv_status spkv_records_visit(spkv_store *store, record_visitor visit, void *shared,
                               spkv_error *error);
spkv_status spkv_records_list(spkv_store *store, spkv_id_callback callback, void *user_data,
                              spkv_error *error);

/* With the store's calibrations. The caller frees it. */
spkv_status spkv_stored_model_get(spkv_store *store, uint64_t fingerprint, spkv_model **model,
                                  spkv_error *error);
/* Makes sure that the store has the model: `given` if that is not NULL, or else a built-in one. */
spkv_status spkv_stored_model_keep(spkv_store *store, uint64_t fingerprint, const spkv_model *given,
                                   spkv_error *error);
spkv_status spkv_stored_calibration_put(spkv_store *store, const spkv_calibration *calibration,
                                        spkv_error *error);

#endif
