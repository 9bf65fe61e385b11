sources += files('adaptation.c', 'claim.c', 'decision.c', 'engine.c', 'enrollment.c', 'foil.c', 'gallery.c',
                 'search.c', 'session.c', 'takes.c')
