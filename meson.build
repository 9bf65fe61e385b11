project('spkv', 'c',
  version: '1.1.0',
  license: 'BSD-3-Clause',
  meson_version: '>= 1.0.1',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2', 'default_library=both'],
)

cc = meson.get_compiler('c')
fs = import('fs')

add_project_arguments(
  '-D_XOPEN_SOURCE=700', '-D_FILE_OFFSET_BITS=64',
  cc.get_supported_arguments(
    '-Wshadow', '-Wvla', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2',
    '-Wno-missing-field-initializers', '-Wno-missing-braces'),
  language: 'c')

# Unlike c_args, this leaves out the programs that run during the build.
if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

public_include = include_directories('include')
libm = cc.find_library('m', required: false)
threads = dependency('threads')

subdir('lib')

if get_option('python')
  subdir('examples/python')
  subdir_done()
endif

install_headers('include/spkv.h')
install_data('LICENSE', 'docs/credits.md', install_dir: get_option('datadir') / 'doc/spkv')
import('pkgconfig').generate(libspkv, name: 'spkv', description: 'Speaker verification')
subdir('lib/cmake')

tool_wanted = get_option('tool').disable_auto_if(meson.is_subproject())
ffmpeg = [dependency('libavformat', version: '>= 59.27', required: tool_wanted),
          dependency('libavcodec', required: tool_wanted),
          dependency('libswresample', required: tool_wanted),
          dependency('libavutil', required: tool_wanted)]
if ffmpeg[0].found() and ffmpeg[1].found() and ffmpeg[2].found() and ffmpeg[3].found()
  subdir('examples/cli')
endif

cmocka = dependency('cmocka', required: get_option('tests').disable_auto_if(meson.is_subproject()))
if cmocka.found()
  subdir('examples')
  subdir('tests')
endif
