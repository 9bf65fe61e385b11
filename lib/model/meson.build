sources += files('builtin.c', 'calibration.c', 'calibration_v1.c', 'layer_format.c', 'model.c', 'network_format.c',
                 'voiceprint.c', 'wide_hash.c')
