test('phrase', executable('test_phrase', 'test_phrase.c', dependencies: [spkv_dep, support]),
     suite: 'c', timeout: 600, workdir: meson.current_source_dir() / '..')
test('phrase-revision', executable('test_revision', 'test_revision.c', dependencies: insides),
     suite: 'c', workdir: meson.current_source_dir() / '..')

if is_variable('tool')
  door = executable('door', meson.project_source_root() / 'examples/door.c', dependencies: [spkv_dep, sndfile])
  test('phrase-users', python, args: [pytest, meson.current_source_dir()], env: driver_environment, suite: 'python',
       depends: door, timeout: 900)
endif
