sources += files('colour.c', 'em.c', 'gmm.c')
