sources += files('calibrator.c', 'trainer.c')
