sources += files('equaliser.c', 'graph.c', 'graph_check.c', 'network.c', 'network_input.c', 'operators.c')
