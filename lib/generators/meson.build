# These run on the building machine, whatever CPU and instrumentation the library is built for.
add_languages('c', native: true)
generator_options = ['optimization=0', 'b_lto=false', 'b_sanitize=none', 'b_coverage=false', 'unity=off']
embed = executable('embed', 'embed.c', native: true, override_options: generator_options)

data_sources = []
foreach file : data_files
  name = fs.stem(file).underscorify()
  data_sources += custom_target(input: '..' / file, output: 'data_' + name + '.c',
                                command: [embed, name, '@INPUT@', '@OUTPUT@'])
endforeach
