sources += files('network.c', 'network_input.c')
