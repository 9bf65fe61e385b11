tool_arguments = ['-D_GNU_SOURCE']
tool_dependencies = [ffmpeg, libm, threads]
tool_include = include_directories('.')
tool_audio_sources = files('audio.c', 'decoder.c', 'packets.c', 'raw.c', 'saving.c', 'source.c', 'text.c', 'tool.c',
                           'wav.c')
tool_list_sources = files('arguments.c', 'list.c', 'rows.c', 'table.c', 'trials.c', 'workers.c')

tool = executable('spkv',
  tool_audio_sources, tool_list_sources,
  'calibration.c', 'diarize.c', 'enroll.c', 'eval.c', 'features.c', 'follow.c', 'info.c',
  'main.c', 'metrics.c', 'output.c', 'plot.c', 'roster.c', 'score.c', 'sounds.c', 'store.c', 'timeline.c', 'train.c',
  'verifier.c', 'verify.c',
  c_args: [tool_arguments, exact_arithmetic],
  override_options: separate_files,
  dependencies: [spkv_dep, tool_dependencies],
  install: true,
)

install_man(meson.project_source_root() / 'docs/spkv.1')
