python = import('python').find_installation(pure: false)
install_subdir('spkv', install_dir: python.get_install_dir(), exclude_directories: '__pycache__',
               install_tag: 'python-runtime')

# A wheel holds no links, so the library goes in under one plain name.
shared_library('spkv', link_whole: libspkv, dependencies: library_dependencies,
  link_args: link_arguments, name_suffix: 'so',
  install: true, install_dir: python.get_install_dir() / 'spkv')
