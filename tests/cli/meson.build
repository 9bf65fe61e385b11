test('cli', python, args: [pytest, meson.current_source_dir()], env: driver_environment, suite: 'cli', timeout: 900)

if get_option('fuzzers')
  executable('fuzz_audio', '../fuzz/fuzz_audio.c', dependencies: insides, link_args: '-fsanitize=fuzzer')
  foreach name : ['list', 'wav']
    executable('fuzz_' + name, '../fuzz/fuzz_' + name + '.c', tool_audio_sources, tool_list_sources,
               include_directories: tool_include, dependencies: [insides, ffmpeg], link_args: '-fsanitize=fuzzer')
  endforeach
endif
