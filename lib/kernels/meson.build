sources += files('dispatch.c', 'portable.c', 'portable_network.c')

instruction_sets = {}
if host_machine.cpu_family() == 'x86_64'
  library_arguments += '-DSPKV_KERNELS_X86'
  # On Windows, GCC does not align the stack for wide vectors.
  unaligned = host_machine.system() == 'windows' ? cc.get_supported_arguments('-Wa,-muse-unaligned-vector-move') : []
  instruction_sets = {
    'avx2': ['-mavx2', '-mfma', unaligned],
    'avx512': ['-mavx512bw', '-mavx512vl', '-mavx512dq', '-mavx512vnni', '-mfma', unaligned],
  }
elif host_machine.cpu_family() == 'aarch64'
  library_arguments += '-DSPKV_KERNELS_NEON'
  instruction_sets = {'neon': [], 'neon_dot': ['-march=armv8.2-a+dotprod']}
endif

vector_sources = files('vector.c', 'vector_elementwise.c', 'vector_mixture.c', 'vector_network.c',
                       'vector_spectrum.c')
vector_objects = []
foreach name, flags : instruction_sets
  vector_objects += static_library('kernels_' + name, vector_sources,
    c_args: [library_arguments, flags, '-DSPKV_VECTOR_' + name.to_upper(), '-ffp-contract=fast'],
    include_directories: private_include,
    dependencies: kissfft.partial_dependency(compile_args: true, includes: true),
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ).extract_all_objects(recursive: false)
endforeach
