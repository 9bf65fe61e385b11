sources += files('agreement.c', 'bands.c', 'pattern.c', 'sounds.c')
