foreach name : ['verify', 'stream', 'enroll', 'own_storage', 'identify', 'features', 'train', 'own_strategy']
  executable(name, name + '.c', dependencies: [spkv_dep, sndfile])
endforeach
