test_arguments = ['-D_GNU_SOURCE']
on_windows = host_machine.system() == 'windows'
on_a_thread = meson.get_external_property('tests_on_a_thread', false)
support = declare_dependency(
  link_with: static_library('support', 'support/support.c', 'support/on_a_thread.c', c_args: test_arguments,
                            dependencies: [cmocka, spkv_dep.partial_dependency(includes: true)],
                            override_options: separate_files),
  compile_args: test_arguments,
  link_args: on_a_thread ? '-Wl,--wrap=main' : [],
  include_directories: 'support',
  dependencies: [cmocka, libm, threads],
)

# Tests of the insides link the library's objects, since it exports none of those.
insides = declare_dependency(
  link_with: static_library('insides', objects: libspkv.extract_all_objects(recursive: true)),
  include_directories: private_include,
  dependencies: [library_dependencies, support],
)

foreach name : ['fitting', 'strategies', 'memory']
  wrapping = name == 'memory' ? ['-Wl,--wrap=calloc,--wrap=free'] : []
  test(name, executable('test_' + name, 'unit/test_' + name + '.c', dependencies: insides, link_args: wrapping),
       suite: 'c', timeout: 600)
endforeach

api_tests = ['features', 'session', 'odd_audio', 'enrollment', 'decisions', 'channels', 'files', 'gallery', 'training', 'damage', 'misuse']
foreach name : api_tests
  test(name, executable('test_' + name, 'api/test_' + name + '.c', dependencies: [spkv_dep, support]),
       suite: 'c', timeout: 600, workdir: meson.current_source_dir())
endforeach

test('released', executable('test_released', 'released/test_saved.c', dependencies: [spkv_dep, support]),
     suite: 'c', timeout: 600, workdir: meson.current_source_dir())

# This one sees the released header and not today's, and so support.c keeps to the calls of 1.0.
if not on_windows
  test('callers', executable('test_callers', 'released/test_callers.c', 'support/support.c', c_args: test_arguments,
                             include_directories: ['released/1.0', 'support'], link_with: libspkv,
                             dependencies: [cmocka, libm]),
       suite: 'c', timeout: 600)
endif

if get_option('fuzzers')
  foreach name : ['model', 'voiceprint', 'options']
    executable('fuzz_' + name, 'fuzz/fuzz_' + name + '.c', dependencies: insides, link_args: '-fsanitize=fuzzer')
  endforeach
endif

python = find_program('python3')
pytest = ['-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider']
driver_environment = {
  'SPKV_BUILD': meson.project_build_root(),
  'SPKV_CORPUS': get_option('corpus'),
  'SPKV_LIBRARY': libspkv.full_path(),
  'PYTHONPATH': meson.project_source_root() / 'examples/python',
  'PYTHONDONTWRITEBYTECODE': '1',
}

subdir('network')
subdir('conversation')
subdir('phrase')
if sqlite.found()
  subdir('store')
endif

if is_variable('tool')
  subdir('cli')
  foreach name : ['python', 'corpus', 'packaging']
    test(name, python, args: [pytest, meson.current_source_dir() / name], env: driver_environment, suite: name,
         timeout: 900)
  endforeach

  benchmark('peers', python, args: files('bench/run.py'), env: driver_environment, timeout: 3600, verbose: true,
            depends: [executable('bench', 'bench/bench.c', dependencies: insides),
                      executable('bench_scale', 'bench/bench_scale.c', dependencies: [spkv_dep, support])])
endif
