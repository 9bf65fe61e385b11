# These run on the building machine, whatever CPU and instrumentation the library is built for.
add_languages('c', native: true)
generator_options = ['optimization=0', 'b_lto=false', 'b_sanitize=none', 'b_coverage=false', 'unity=off']
embed = executable('embed', 'embed.c', native: true, override_options: generator_options)

data_sources = []
foreach file : data_files
  name = fs.stem(file).underscorify()
  data_sources += custom_target(input: '..' / file, output: 'data_' + name + '.c',
                                command: [embed, name, '@INPUT@', '@OUTPUT@'])
endforeach

# The vendoring bundle. It is the same whatever this build's platform and store are.
amalgamate = executable('amalgamate', 'amalgamate.c', native: true, override_options: generator_options,
                        build_by_default: false)
library_folder = meson.project_source_root() / 'lib'
choices = []
foreach argument : library_arguments
  if argument.startswith('-DSPKV_VERSION') or argument.startswith('-DSPKV_MODEL') or argument.startswith('-DSPKV_STRATEGY')
    choices += '#define ' + argument.substring(2).replace('=', ' ')
  endif
endforeach

# The system's headers have a file to themselves, which keeps their names away from the rest.
bundle = {
  'spkv.c': [choices, common_sources, '#ifndef SPKV_STORE', no_store_sources, '#endif'],
  'spkv_data.c': data_sources,
  'spkv_store.c': ['#ifdef SPKV_STORE', store_sources, '#ifdef SPKV_POSTGRES', postgres_sources, '#endif', '#endif'],
  'spkv_system.c': [system_sources,
                    '#ifdef SPKV_STORE', process_sources, '#ifdef SPKV_POSTGRES', client_sources, '#endif', '#endif'],
}
foreach set : ['1', '2']
  bundle += {'spkv_vector_' + set + '.c': ['#define SPKV_VECTOR_SET ' + set, library_folder / 'platform/cpu.h',
                                           '#if SPKV_VECTOR_SET <= VECTOR_SETS', vector_sources, '#endif']}
endforeach

bundle_files = [files('../../include/spkv.h', '../../LICENSE', '../../docs/credits.md'),
                configure_file(input: 'CMakeLists.txt.in', output: 'CMakeLists.txt', configuration: {
                  'VERSION': meson.project_version(),
                  'SOURCES': ' '.join(bundle.keys()),
                  'EXACT_ARITHMETIC': ' '.join(exact_arithmetic_flags),
                })]
foreach name, items : bundle
  bundle_files += custom_target(output: name, capture: true, build_always_stale: true, build_by_default: false,
                                command: [amalgamate, library_folder, files('prologue.h'), items])
endforeach

shell = find_program('sh', native: true, required: false)
if shell.found()
  run_target('vendor-bundle', command: [shell, '-c', 'mkdir -p "$0" && cp "$@" "$0"',
                                        meson.project_build_root() / 'vendor', bundle_files])
endif
