sources += files('adaptation.c', 'claim.c', 'decision.c', 'engine.c', 'enrollment.c', 'foil.c', 'gallery.c',
                 'passphrase.c', 'roster.c', 'rows.c', 'search.c', 'session.c', 'takes.c')
