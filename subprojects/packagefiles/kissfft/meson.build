project('kissfft', 'c', license: 'BSD-3-Clause')

# Renamed, so that this copy cannot collide with a host program's own.
arguments = ['-Dkiss_fft_scalar=float']
foreach name : ['kiss_fft', 'kiss_fft_alloc', 'kiss_fft_stride', 'kiss_fft_cleanup',
                'kiss_fft_next_fast_size', 'kiss_fftr', 'kiss_fftr_alloc', 'kiss_fftri']
  arguments += '-D@0@=spkv_@0@'.format(name)
endforeach

# NDEBUG keeps it from printing.
kissfft_dep = declare_dependency(
  link_with: static_library('spkv_kissfft', 'kiss_fft.c', 'kiss_fftr.c', c_args: [arguments, '-DNDEBUG'],
                            gnu_symbol_visibility: 'hidden', pic: true,
                            override_options: ['werror=false', 'unity=off']),
  compile_args: arguments,
  include_directories: '.',
)
