sources += files('dispatch.c', 'portable.c', 'portable_network.c')

vector_sources = files('vector.c', 'vector_elementwise.c', 'vector_mixture.c', 'vector_network.c',
                       'vector_spectrum.c')
vector_arguments = ['-ffp-contract=fast']
if (host_machine.system() == 'windows' and host_machine.cpu_family() == 'x86_64' and
    cc.has_argument('-Wa,-muse-unaligned-vector-move'))
  vector_arguments += '-Wa,-muse-unaligned-vector-move'
  library_arguments += '-DSPKV_UNALIGNED_VECTOR_MOVES'
endif

vector_sets = cc.get_define('VECTOR_SETS', prefix: '#include "platform/cpu.h"', args: library_arguments,
                            include_directories: private_include).to_int()
vector_objects = []
foreach set : range(1, vector_sets + 1)
  vector_objects += static_library('kernels_@0@'.format(set), vector_sources,
    c_args: [library_arguments, vector_arguments, '-DSPKV_VECTOR_SET=@0@'.format(set)],
    include_directories: private_include,
    dependencies: kissfft.partial_dependency(compile_args: true, includes: true),
    gnu_symbol_visibility: 'hidden',
    override_options: separate_files,
    pic: true,
    build_by_default: false,
  ).extract_all_objects(recursive: false)
endforeach
