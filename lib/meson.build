kissfft = dependency('kissfft-float', fallback: ['kissfft', 'kissfft_dep'])
library_dependencies = [libm, threads, kissfft]
private_include = [include_directories('.'), public_include]

# The first two let loops with square roots and comparisons be vectorised, and change no value.
library_arguments = ['-fno-math-errno', '-fno-trapping-math', '-DSPKV_VERSION="@0@"'.format(meson.project_version())]

sources = []
foreach folder : ['platform', 'base', 'kernels', 'frontend', 'gmm', 'network', 'phrase', 'scoring',
                  'calibration', 'model', 'strategies', 'speaker', 'conversation', 'training', 'store']
  subdir(folder)
endforeach

# The assembler reads the data files, unseen by the build. Copying them makes a change reconfigure,
# and their hashes make it recompile.
data_files = ['frontend/vad.weights', 'phrase/phrase.weights']
foreach name : get_option('models')
  library_arguments += '-DSPKV_MODEL_' + name.underscorify().to_upper()
  data_files += 'model/data' / name + '.model'
endforeach
data_header = configuration_data()
data_header.set_quoted('SPKV_DATA_DIR', meson.current_build_dir() / '.')
foreach file : data_files
  configure_file(input: file, output: fs.name(file), copy: true)
  data_header.set_quoted('SPKV_HASH_' + fs.stem(file).underscorify().to_upper(), fs.hash(file, 'sha1'))
endforeach
configure_file(output: 'data_files.h', configuration: data_header)

link_arguments = cc.get_supported_link_arguments(
  '-Wl,--version-script=' + meson.current_source_dir() / 'spkv.map')
if host_machine.cpu_family() == 'aarch64'
  link_arguments += cc.get_supported_link_arguments('-Wl,-z,max-page-size=16384')
endif

exporting = get_option('default_library') != 'static' or get_option('python')
libspkv = library('spkv', sources,
  objects: vector_objects,
  c_args: [library_arguments, exporting ? '-DSPKV_BUILDING_SHARED' : []],
  include_directories: private_include,
  dependencies: library_dependencies,
  gnu_symbol_visibility: 'hidden',
  link_args: link_arguments,
  link_depends: 'spkv.map',
  version: meson.project_version(),
  soversion: 1,
  install: not get_option('python'),
)

spkv_dep = declare_dependency(link_with: libspkv, include_directories: public_include)
meson.override_dependency('spkv', spkv_dep)
