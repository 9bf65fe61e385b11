sources += files('extractor.c', 'filters.c', 'frontend.c', 'gate.c', 'lpc.c', 'pcm.c', 'quality.c',
                 'recipe.c', 'resampler.c', 'settings.c', 'sides.c', 'spectrum.c', 'vad.c', 'warp.c')
