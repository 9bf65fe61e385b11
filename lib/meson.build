kissfft = dependency('kissfft-float', fallback: ['kissfft', 'kissfft_dep'])
for_browser = host_machine.system() == 'emscripten'
library_dependencies = for_browser ? [libm] : [libm, threads]
private_include = [include_directories('.'), public_include]

# The first undoes an inherited -ffast-math. The next two let loops with square roots and comparisons
# be vectorised, and change no value.
exact_arithmetic_flags = ['-fno-fast-math', '-fno-math-errno', '-fno-trapping-math']
exact_arithmetic = cc.get_supported_arguments(exact_arithmetic_flags)
library_arguments = exact_arithmetic + ['-DSPKV_VERSION="@0@"'.format(meson.project_version())]

# Files reuse each other's static names, so a unity build compiles them one by one.
separate_files = ['unity=off']

sources = []
foreach folder : ['platform', 'base', 'kernels', 'frontend', 'gmm', 'network', 'phrase', 'scoring',
                  'calibration', 'model', 'strategies', 'speaker', 'conversation', 'training']
  subdir(folder)
endforeach
common_sources = sources
sources += system_sources
subdir('store')

data_files = ['frontend/vad.weights', 'phrase/phrase.weights']
data_files += 'bias-compensation' in get_option('strategies') ? ['strategies/bias.weights'] : []
foreach name : get_option('models')
  library_arguments += '-DSPKV_MODEL_' + name.underscorify().to_upper()
  data_files += 'model/data' / name + '.model'
endforeach
subdir('generators')

# Linked with -ffast-math, the library would change the floating-point mode of any program that loads it.
link_arguments = cc.get_supported_link_arguments(
  '-fno-fast-math', '-Wl,--version-script=' + meson.current_source_dir() / 'spkv.map')
if host_machine.cpu_family() == 'aarch64'
  link_arguments += cc.get_supported_link_arguments('-Wl,-z,max-page-size=16384')
endif

exporting = get_option('default_library') != 'static' or get_option('python')

# These have no loop over samples or scores, and so a release build makes them small, not fast.
bookkeeping = store_sources + postgres_sources
foreach file : sources
  if fs.stem(file) in ['adaptation', 'calibration', 'calibration_v1', 'calibrator', 'casting', 'diarizer', 'engine',
                       'enrollment', 'file', 'gallery', 'layer_format', 'model', 'network_format', 'options',
                       'parallel', 'protocol', 'roster', 'takes']
    bookkeeping += file
  endif
endforeach
parts = {'fast': [data_sources], 'small': []}
foreach file : sources
  aim = file in bookkeeping ? 'small' : 'fast'
  parts += {aim: parts[aim] + file}
endforeach

objects = []
foreach aim, part : parts
  shrinking = aim == 'small' and get_option('optimization') == '3' ? ['optimization=s'] : []
  objects += static_library(aim, part,
    c_args: [library_arguments, exporting ? '-DSPKV_BUILDING_SHARED' : []],
    include_directories: private_include,
    dependencies: [library_dependencies, kissfft],
    gnu_symbol_visibility: 'hidden',
    override_options: separate_files + shrinking,
    pic: true,
    build_by_default: false,
  ).extract_all_objects(recursive: false)
endforeach

# Named as a package in spkv.pc, KissFFT would pass its -Dkiss_fft_scalar on to every caller.
kissfft_library = dependency('', required: false)
if kissfft.type_name() == 'pkgconfig'
  folder = kissfft.get_variable('libdir', default_value: '/usr/lib')
  kissfft_library = cc.find_library('kissfft-float', required: false,
                                    dirs: folder.startswith('/usr/lib') ? [] : folder)
endif

libspkv = library('spkv',
  objects: [objects, vector_objects],
  dependencies: [library_dependencies, kissfft_library.found() ? kissfft_library : kissfft],
  link_language: 'c',
  link_args: link_arguments,
  link_depends: 'spkv.map',
  version: meson.project_version(),
  soversion: 1,
  install: not get_option('python'),
)

library_dependencies += kissfft

spkv_dep = declare_dependency(link_with: libspkv, include_directories: public_include)
meson.override_dependency('spkv', spkv_dep)

if for_browser
  subdir('browser')
endif
