# The examples want the shortest way to read a file, which libsndfile is. The tool's tests run them.
sndfile = dependency('sndfile', required: is_variable('tool') and get_option('tests').enabled())
foreach name : ['verify', 'stream', 'enroll', 'own_storage', 'identify', 'features', 'train', 'own_strategy',
                'call_centre']
  if sndfile.found()
    executable(name, name + '.c', dependencies: [spkv_dep, sndfile])
  endif
endforeach
