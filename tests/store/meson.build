foreach name : ['store', 'store_faults', 'store_memory', 'store_sharing']
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [spkv_dep, support, sqlite]),
       suite: 'c', timeout: 600)
endforeach
