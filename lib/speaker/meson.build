sources += files('adaptation.c', 'claim.c', 'decision.c', 'engine.c', 'enrollment.c', 'evidence.c', 'foil.c',
                 'follower.c', 'gallery.c', 'parts.c', 'passphrase.c', 'roster.c', 'rows.c', 'sameness.c',
                 'search.c', 'session.c', 'takes.c', 'voices.c')
