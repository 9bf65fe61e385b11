on_both = ['store', 'store_calibrations', 'store_damage', 'store_forks', 'store_galleries',
           'store_sharing']
tests_folder = meson.current_source_dir() / '..'

# These fork, or look at what only POSIX files have.
on_posix = ['store_faults', 'store_files', 'store_forks', 'store_sharing']

foreach name : on_both + ['store_faults', 'store_files', 'store_memory']
  if on_windows and name in on_posix
    continue
  endif
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: [spkv_dep, support, sqlite])
  test(name, program, suite: 'c', timeout: 600, workdir: tests_folder)
  # A child of this one once hung under ASan, whose allocator a fork may find locked.
  may_hang = name == 'store_forks' and get_option('b_sanitize') != 'none'
  if has_postgres and name in on_both and not may_hang and not meson.is_cross_build()
    test(name + '_on_postgres', python, args: [files('server.py'), program], suite: 'postgres',
         timeout: 600, workdir: tests_folder)
  endif
endforeach

# These say so themselves if they skip the server.
if is_variable('tool') and has_postgres
  test('store_drivers', python, args: [pytest, meson.current_source_dir()], env: driver_environment,
       suite: ['python', 'postgres'], timeout: 900)
endif

# Declared in every build, so that the linter knows its flags.
executable('fuzz_record', 'fuzz_record.c', dependencies: insides, link_args: '-fsanitize=fuzzer',
           build_by_default: get_option('fuzzers'))
