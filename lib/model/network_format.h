/* The saved forms of a network. docs/networks.md describes both. */
#ifndef SPKV_MODEL_NETWORK_FORMAT_H
#define SPKV_MODEL_NETWORK_FORMAT_H

#include "base/container.h"
#include "frontend/settings.h"
#include "network/graph.h"

/* These are false only if memory is short. Any other fault is left in the reader. The network
 * points into the reader's data. */
bool spkv_read_graph(container_reader *reader, int filters, network *net);
/* Format 1 has a chain of layers, which this lowers to a graph. */
bool spkv_read_layers(container_reader *reader, int filters, network *net);

/* Leaves `recipe` as it is if the file has none. */
void spkv_read_recipe(container_reader *reader, int filters, feature_recipe *recipe);

static inline void prepare_network(container_reader *reader, network *net) {
    if (!reader->fault) reader->fault = spkv_graph_prepare(net);
}

#endif
