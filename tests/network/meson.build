test('kernels', executable('test_kernels', 'test_kernels.c', dependencies: insides), suite: 'c', timeout: 600)
