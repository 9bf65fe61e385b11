test('diarizer', executable('test_diarizer', 'test_diarizer.c', dependencies: [spkv_dep, support]),
     suite: 'c', timeout: 600)
test('voices', executable('test_voices', 'test_voices.c', dependencies: [spkv_dep, support]),
     suite: 'c', timeout: 600)
test('clustering', executable('test_clustering', 'test_clustering.c', dependencies: insides,
                              link_args: '-Wl,--wrap=calloc'),
     suite: 'c', timeout: 600)

if is_variable('tool')
  test('conversation', python, args: [pytest, meson.current_source_dir()], env: driver_environment, suite: 'python',
       timeout: 900)
endif
