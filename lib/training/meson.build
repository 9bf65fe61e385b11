sources += files('calibrator.c', 'casting.c', 'channels.c', 'protocol.c', 'sound.c', 'trainer.c')
