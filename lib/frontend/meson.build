sources += files('extractor.c', 'filters.c', 'frontend.c', 'gate.c', 'lpc.c', 'pcm.c', 'quality.c',
                 'settings.c', 'spectrum.c', 'vad.c')
