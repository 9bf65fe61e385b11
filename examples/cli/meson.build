tool_arguments = ['-D_GNU_SOURCE']
tool_dependencies = [sndfile, kissfft, libm, threads]
tool_include = include_directories('.')
tool_audio_sources = files('audio.c', 'saving.c', 'source.c', 'tool.c')
tool_list_sources = files('list.c', 'rows.c', 'workers.c')

tool = executable('spkv',
  tool_audio_sources, tool_list_sources,
  'arguments.c', 'calibration.c', 'degrade.c', 'enroll.c', 'eval.c', 'features.c', 'info.c',
  'main.c', 'metrics.c', 'output.c', 'plot.c', 'roster.c', 'score.c', 'store.c', 'train.c',
  'trials.c', 'verifier.c', 'verify.c',
  c_args: tool_arguments,
  dependencies: [spkv_dep, tool_dependencies],
  install: true,
)

install_man(meson.project_source_root() / 'docs/spkv.1')
