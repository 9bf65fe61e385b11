kissfft = dependency('kissfft-float', fallback: ['kissfft', 'kissfft_dep'])
sqlite = dependency('sqlite3', version: '>= 3.31', required: get_option('store'),
                    fallback: ['sqlite3', 'sqlite3_dep'])
library_dependencies = [libm, threads, kissfft, sqlite]
private_include = [include_directories('.'), public_include]

# The first two let loops with square roots and comparisons be vectorised, and change no value.
library_arguments = ['-fno-math-errno', '-fno-trapping-math', '-DSPKV_VERSION="@0@"'.format(meson.project_version())]

sources = files(
  'base/container.c', 'base/error.c', 'base/file.c', 'base/memory.c', 'base/options.c',
  'base/parallel.c', 'base/text.c',
  'kernels/dispatch.c', 'kernels/portable.c',
  'features/detector.c', 'features/filters.c', 'features/frontend.c', 'features/lpc.c',
  'features/pcm.c', 'features/quality.c', 'features/settings.c', 'features/spectrum.c',
  'math/cholesky.c', 'math/em.c', 'math/gmm.c', 'math/network.c', 'math/network_input.c',
  'math/oddness.c', 'math/score_fit.c', 'math/score_map.c', 'math/threshold_fit.c',
  'math/vectors.c',
  'model/calibration.c', 'model/model.c', 'model/network_format.c', 'model/voiceprint.c',
  'strategies/context.c',
  'builtin/models.c', 'builtin/strategies.c',
  'verify/calibrator.c', 'verify/decision.c', 'verify/engine.c', 'verify/enrollment.c',
  'verify/extractor.c', 'verify/gallery.c', 'verify/gate.c', 'verify/session.c',
  'verify/trainer.c',
)

if sqlite.found()
  sources += files('store/database.c', 'store/exchange.c', 'store/models.c', 'store/records.c',
                   'store/store.c')
else
  sources += files('store/absent.c')
endif

strategy_files = []
foreach name : get_option('strategies')
  library_arguments += '-DSPKV_STRATEGY_' + name.underscorify().to_upper()
  needs = {
    'embedding': ['embedding.c'],
    'bias-compensation': ['bias_compensation.c', 'channel.c', 'recording.c'],
  }
  foreach file : needs.get(name, ['sub_band.c', 'channel.c', 'recording.c'])
    strategy_files += file in strategy_files ? [] : [file]
  endforeach
endforeach
foreach file : strategy_files
  sources += files('strategies' / file)
endforeach

# The assembler reads the data files, unseen by the build. Copying them makes a change reconfigure,
# and their hashes make it recompile.
data_files = ['features/detector.weights']
foreach name : get_option('models')
  library_arguments += '-DSPKV_MODEL_' + name.underscorify().to_upper()
  data_files += 'builtin' / name + '.model'
endforeach
data_header = configuration_data()
data_header.set_quoted('SPKV_DATA_DIR', meson.current_build_dir() / '.')
foreach file : data_files
  configure_file(input: file, output: fs.name(file), copy: true)
  data_header.set_quoted('SPKV_HASH_' + fs.stem(file).underscorify().to_upper(), fs.hash(file, 'sha1'))
endforeach
configure_file(output: 'data_files.h', configuration: data_header)

instruction_sets = {}
if host_machine.cpu_family() == 'x86_64'
  library_arguments += '-DSPKV_KERNELS_X86'
  # On Windows, GCC does not align the stack for wide vectors.
  unaligned = host_machine.system() == 'windows' ? cc.get_supported_arguments('-Wa,-muse-unaligned-vector-move') : []
  instruction_sets = {
    'avx2': ['-mavx2', '-mfma', unaligned],
    'avx512': ['-mavx512bw', '-mavx512vl', '-mavx512dq', '-mavx512vnni', '-mfma', unaligned],
  }
elif host_machine.cpu_family() == 'aarch64'
  library_arguments += '-DSPKV_KERNELS_NEON'
  instruction_sets = {'neon': []}
endif

vector_objects = []
foreach name, flags : instruction_sets
  vector_objects += static_library('kernels_' + name,
    'kernels/vector.c', 'kernels/vector_mixture.c', 'kernels/vector_network.c',
    'kernels/vector_spectrum.c',
    c_args: [library_arguments, flags, '-ffp-contract=fast'],
    include_directories: private_include,
    dependencies: kissfft.partial_dependency(compile_args: true, includes: true),
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ).extract_all_objects(recursive: false)
endforeach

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
