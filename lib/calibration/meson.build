sources += files('fit.c', 'peers.c', 'score_map.c', 'threshold_fit.c', 'weight_fit.c')
