/* Running one operator of a prepared graph. */
#ifndef SPKV_NETWORK_OPERATORS_H
#define SPKV_NETWORK_OPERATORS_H

#include "network/graph.h"

typedef struct {
    const network *net;
    const kernel_set *kernels;
    char *arena;
    int frames;          /* that make rows */
    const float *powers; /* of a segment, */
    int power_rows;
    const double *sums; /* or else what was pooled */
    bool as_recorded;   /* without the equaliser */
} graph_run;

/* Any but the pooling. */
void spkv_operator_run(const graph_run *run, const operation *op);
/* Adds the rows that start from `first_frame` to before `end_frame` to `sums`. */
void spkv_operator_pool(const graph_run *run, const operation *op, int first_frame, int end_frame,
                        double *sums);

#endif
