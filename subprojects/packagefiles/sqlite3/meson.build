project('sqlite3', 'c', version: '3.48.0', license: 'blessing')

sqlite3_dep = declare_dependency(
  link_with: static_library('spkv_sqlite3', 'sqlite3.c', c_args: '-DSQLITE_OMIT_LOAD_EXTENSION',
                            dependencies: dependency('threads'), gnu_symbol_visibility: 'hidden',
                            pic: true, override_options: 'werror=false'),
  include_directories: '.',
)
