variants = {'': []}
if vector_sets == 2 and host_machine.cpu_family() == 'x86_64' and not meson.is_cross_build()
  # These come before the library's own objects, and take the place of its AVX-512 kernels.
  emulation = static_library('emulation', vector_sources, '../../lib/kernels/dispatch.c',
    c_args: [library_arguments, '-DSPKV_VECTOR_SET=2', '-DSPKV_VECTOR_OPERATIONS="plain_operations.h"', '-Wno-psabi'],
    include_directories: ['emulation', private_include],
    dependencies: kissfft.partial_dependency(compile_args: true, includes: true),
    override_options: separate_files + ['optimization=1'],
  )
  variants += {'_16_lanes': emulation.extract_all_objects(recursive: false)}
endif

foreach variant, objects : variants
  foreach name, wrapping : {'kernels': [], 'graph': '-Wl,--wrap=calloc'}
    test(name + variant,
         executable('test_' + name + variant, 'test_' + name + '.c', objects: objects, dependencies: insides,
                    link_args: wrapping),
         suite: 'c', timeout: 600, workdir: meson.current_source_dir(),
         env: variant == '' ? {} : {'EXPECTED_KERNELS': 'avx512', 'MUTATIONS': '20'})
  endforeach
endforeach

# For tests/bench/networks.py.
executable('bench_model', '../bench/bench_model.c', dependencies: [spkv_dep, support])
