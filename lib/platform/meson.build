system_sources = files('files.c', 'windows_threads.c')

# Only a store needs these.
process_sources = files('process.c')
client_sources = files('client.c')
client_dependency = (host_machine.system() == 'windows' ? cc.find_library('ws2_32')
                                                        : dependency('dl', required: false))
