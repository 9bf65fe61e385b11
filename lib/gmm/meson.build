sources += files('em.c', 'gmm.c')
