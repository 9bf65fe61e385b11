test('kernels', executable('test_kernels', 'test_kernels.c', dependencies: insides), suite: 'c', timeout: 600)
test('graph', executable('test_graph', 'test_graph.c', dependencies: insides, link_args: '-Wl,--wrap=calloc'),
     suite: 'c', timeout: 600, workdir: meson.current_source_dir())

# For tests/bench/networks.py.
executable('bench_model', '../bench/bench_model.c', dependencies: [spkv_dep, support])
