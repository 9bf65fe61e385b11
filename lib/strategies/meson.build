sources += files('builtin.c', 'context.c')

strategy_files = []
foreach name : get_option('strategies')
  library_arguments += '-DSPKV_STRATEGY_' + name.underscorify().to_upper()
  needs = {
    'embedding': ['embedding.c'],
    'bias-compensation': ['bias_compensation.c', 'bias_cost.c', 'channel.c', 'recording.c'],
  }
  foreach file : needs.get(name, ['sub_band.c', 'channel.c', 'recording.c'])
    strategy_files += file in strategy_files ? [] : [file]
  endforeach
endforeach
foreach file : strategy_files
  sources += files(file)
endforeach
