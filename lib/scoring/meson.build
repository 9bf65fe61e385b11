sources += files('cosines.c')
