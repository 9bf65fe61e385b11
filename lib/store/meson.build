sqlite = dependency('sqlite3', version: '>= 3.31', required: get_option('store'),
                    fallback: ['sqlite3', 'sqlite3_dep'])
library_dependencies += sqlite
has_postgres = sqlite.found() and get_option('postgres')

store_sources = files(
  'backend.c', 'calibrations.c', 'changes.c', 'exchange.c', 'galleries.c', 'listing.c',
  'models.c', 'notes.c', 'records.c', 'renewal.c', 'sqlite.c', 'sqlite_records.c', 'store.c',
  'transaction.c')
postgres_sources = files('libpq.c', 'postgres.c', 'postgres_link.c', 'postgres_records.c')
no_store_sources = files('absent.c')

if sqlite.found()
  sources += process_sources + store_sources
else
  sources += no_store_sources
endif

if has_postgres
  sources += client_sources + postgres_sources
  library_dependencies += client_dependency
  library_arguments += '-DSPKV_POSTGRES'
endif
