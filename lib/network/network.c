#include "network/network.h"

#include <string.h>

#include "network/operators.h"

static void pool(const network *net, const kernel_set *kernels, const float *powers, int frames,
                 int block_frames, double *sums, void *scratch) {
    graph_run run = {net, kernels, scratch, frames - frames % net->frame_step, powers, frames};
    if (run.frames == 0) return;
    for (int i = 0; i < net->pool; i++) spkv_operator_run(&run, &net->operators[i]);
    for (int first = 0; first < frames; first += block_frames, sums += pooled_sum_count(net))
        spkv_operator_pool(&run, &net->operators[net->pool], first, first + block_frames, sums);
}

void spkv_network_pool(const network *net, const kernel_set *kernels, const float *powers,
                       int frames, double *sums, void *scratch) {
    pool(net, kernels, powers, frames, frames, sums, scratch);
}

void spkv_network_pool_blocks(const network *net, const kernel_set *kernels, const float *powers,
                              int frames, double *sums, void *scratch) {
    pool(net, kernels, powers, frames, BLOCK_FRAMES, sums, scratch);
}

void spkv_network_embed(const network *net, const kernel_set *kernels, const double *sums,
                        float *embedding, void *scratch) {
    graph_run run = {net, kernels, scratch, .frames = 1, .sums = sums};
    for (int i = net->pool + 1; i < net->operator_count; i++)
        spkv_operator_run(&run, &net->operators[i]);
    const tensor *result = &net->tensors[net->operators[net->operator_count - 1].out.tensor];
    memcpy(embedding, run.arena + result->offset, sizeof *embedding * net->embedding);
}
