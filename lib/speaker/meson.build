sources += files('decision.c', 'engine.c', 'enrollment.c', 'gallery.c', 'search.c', 'session.c')
