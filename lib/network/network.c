#include "network/network.h"

#include <string.h>

#include "network/operators.h"

static graph_run run_of(const network *net, const kernel_set *kernels, int frames, void *scratch) {
    return (graph_run){net, kernels, scratch, frames - frames % net->frame_step, NULL, frames};
}

void spkv_network_pool(const network *net, const kernel_set *kernels, const float *powers,
                       int frames, bool as_recorded, double *sums, void *scratch) {
    graph_run run = run_of(net, kernels, frames, scratch);
    run.powers = powers;
    run.as_recorded = as_recorded;
    if (run.frames == 0) return;
    for (int i = 0; i < net->pool; i++) spkv_operator_run(&run, &net->operators[i]);
    spkv_operator_pool(&run, &net->operators[net->pool], 0, frames, sums);
}

void spkv_network_pool_again(const network *net, const kernel_set *kernels, int frames, int first,
                             int end, double *sums, void *scratch) {
    graph_run run = run_of(net, kernels, frames, scratch);
    spkv_operator_pool(&run, &net->operators[net->pool], first, end, sums);
}

void spkv_network_embed(const network *net, const kernel_set *kernels, const double *sums,
                        float *embedding, void *scratch) {
    graph_run run = {net, kernels, scratch, .frames = 1, .sums = sums};
    for (int i = net->pool + 1; i < net->operator_count; i++)
        spkv_operator_run(&run, &net->operators[i]);
    const tensor *result = &net->tensors[net->operators[net->operator_count - 1].out.tensor];
    memcpy(embedding, run.arena + result->offset, sizeof *embedding * net->embedding);
}
