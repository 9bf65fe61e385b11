sources += files('builtin.c', 'calibration.c', 'model.c', 'network_format.c', 'voiceprint.c')
