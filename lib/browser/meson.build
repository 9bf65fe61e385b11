# spkv.wasm, beside a copy of examples/browser. It holds what these calls need and no more, and so
# nothing that uses a file or a thread.
exports = ['_malloc', '_free']
foreach group, calls : {
  'bytes': ['data', 'size', 'free'],
  'decision': ['name'],
  'enrollment': ['create', 'feed', 'end_take', 'report', 'finish', 'free'],
  'kernels': ['name'],
  'model': ['from_bytes', 'free'],
  'options': ['create', 'set_number', 'set_text', 'free'],
  'reason': ['name'],
  'session': ['create', 'feed', 'finish', 'continue', 'reset', 'verify', 'free'],
  'status': ['name'],
  'voiceprint': ['from_bytes', 'to_bytes', 'free'],
}
  foreach call : calls
    exports += '_spkv_@0@_@1@'.format(group, call)
  endforeach
endforeach

executable('spkv', name_suffix: 'wasm',
  objects: [objects, vector_objects],
  dependencies: library_dependencies,
  link_language: 'c',
  link_args: ['-O' + get_option('optimization'), '--no-entry', '-sEXPORTED_FUNCTIONS=' + ','.join(exports),
              '-sWASM_BIGINT', '-sALLOW_MEMORY_GROWTH', '-sTOTAL_STACK=262144', '-sINITIAL_MEMORY=4194304'],
)

foreach file : ['capture.js', 'index.html', 'page.css', 'page.js', 'spkv.js']
  fs.copyfile('../../examples/browser' / file)
endforeach
