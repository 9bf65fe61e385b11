/* Models and calibrations, with their checksums repaired. */
#include "../network/mutation.h"
#include "exercise.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    if (seed % 2) return LLVMFuzzerMutate(data, size, max_size);
    mutate_a_field(data, size, &(uint64_t){seed});
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned char *copy = copy_of(data, size);
    spkv_model *model;
    spkv_calibration *calibration;
    repair_container(copy, size);
    if (spkv_calibration_from_bytes(copy, size, &calibration, NULL) == SPKV_OK) {
        spkv_calibration_info info = {.size = sizeof info};
        spkv_calibration_describe(calibration, &info, NULL);
        exercise(&(spkv_setup){sizeof(spkv_setup), spkv_strategy_find(info.strategy), NULL,
                               calibration, NULL});
        spkv_calibration_free(calibration);
    }
    if (spkv_model_from_bytes(copy, size, &model, NULL) != SPKV_OK) {
        if (size > 8 && copy[8] == 2) repair_graph_model(copy, size);
        else repair_model(copy, size);
        spkv_model_from_bytes(copy, size, &model, NULL);
    }
    if (model) exercise(&(spkv_setup){.size = sizeof(spkv_setup), .model = model});
    spkv_model_free(model);
    free(copy);
    return 0;
}
