sources += files('cholesky.c', 'oddness.c', 'score_fit.c', 'score_map.c', 'threshold_fit.c')
