sources += files('background.c', 'clustering.c', 'cuts.c', 'diarizer.c', 'groups.c', 'hearing.c', 'tape.c')
