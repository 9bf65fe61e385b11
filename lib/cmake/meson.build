# For find_package(spkv). Meson's own module for this would make every build need CMake.
package = configuration_data({'VERSION': meson.project_version(), 'MAJOR': meson.project_version().split('.')[0],
                              'POINTER_BYTES': cc.sizeof('void *')})

# Relative to the library's folder if it can be, so that the installed tree can be moved.
if fs.is_absolute(get_option('libdir'))
  package.set('INCLUDE', get_option('prefix') / get_option('includedir'))
else
  to_prefix = '.'
  foreach part : get_option('libdir').split('/')
    to_prefix = to_prefix / '..'
  endforeach
  package.set('INCLUDE', to_prefix / get_option('includedir'))
endif

# A dependency that was built from its wrap is inside the archive.
needed = []
foreach name, library : {'kissfft-float': kissfft, 'sqlite3': sqlite}
  if library.found() and library.type_name() != 'internal'
    needed += name
  endif
endforeach
package.set('NEEDED', ' '.join(needed))

foreach name : ['spkv-config.cmake', 'spkv-config-version.cmake']
  configure_file(input: name + '.in', output: name, configuration: package, format: 'cmake@',
                 install_dir: get_option('libdir') / 'cmake/spkv')
endforeach
