sqlite = dependency('sqlite3', version: '>= 3.31', required: get_option('store'),
                    fallback: ['sqlite3', 'sqlite3_dep'])
library_dependencies += sqlite

if sqlite.found()
  sources += files('database.c', 'exchange.c', 'models.c', 'records.c',
                   'store.c')
else
  sources += files('absent.c')
endif
