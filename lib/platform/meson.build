sources += files('files.c')
