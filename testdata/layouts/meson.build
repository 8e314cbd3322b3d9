# The word counter, linked in unusual ways.

here = meson.current_source_dir()
lld = [clang, '-fuse-ld=lld', '-ffunction-sections']
one_build_id = '-Wl,--build-id=0x00112233445566778899aabbccddeeff00112233'

foreach name, command : {
  'many-pages': [gcc, '-falign-functions=1024'],
  'many-pages-no-pie': [gcc, '-falign-functions=1024', '-fno-pie', '-no-pie'],
  'many-pages-lld': [lld, '-falign-functions=1024'],
  'aligned-64k': [lld, '-Wl,-z,max-page-size=0x10000'],
  'aligned-2m': [lld, '-Wl,-z,max-page-size=0x200000'],
  'code-with-headers': [gcc, '-Wl,-z,noseparate-code'],
  'two-code-segments': [lld, '-Wl,-T,' + here / 'two_code_segments.ld'],
  # Every call is at the same address in these two; only the functions that call nothing trade places.
  'leaves-first': [lld, '-Wl,--symbol-ordering-file,' + here / 'leaves.order'],
  'leaves-reversed': [lld, '-Wl,--symbol-ordering-file,' + here / 'leaves_reversed.order'],
  # Prelinking moves a library and keeps its build ID.
  'before-prelinking.so': [gcc, as_library, one_build_id],
  'prelinked.so': [gcc, as_library, one_build_id, '-Wl,-Ttext-segment=0x3a00000000'],
}
  custom_target(
    'layouts-' + name,
    input: name.endswith('.so') ? words_library : words_program,
    output: name,
    depend_files: [words_headers, 'two_code_segments.ld', 'leaves.order', 'leaves_reversed.order'],
    command: [command, '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach

# gcc lists its units in .debug_aranges, and clang does not.
gcc_unit = custom_target(
  'layouts-gcc-unit',
  input: words_library[0],
  output: 'gcc-unit.o',
  depend_files: words_headers,
  command: [gcc, '-c', '@INPUT@', '-o', '@OUTPUT@'],
)
custom_target(
  'layouts-two-compilers',
  input: [gcc_unit, words_program[0], words_library[1], words_library[2]],
  output: 'two-compilers',
  depend_files: words_headers,
  command: [clang, '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: true,
)
