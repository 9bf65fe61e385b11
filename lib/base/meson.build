sources += files('cholesky.c', 'container.c', 'error.c', 'file.c', 'memory.c', 'options.c', 'parallel.c',
                 'text.c')
