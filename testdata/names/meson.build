custom_target(
  'names-library',
  input: 'names.c',
  output: 'libnames.so',
  command: [
    other_machine, '--target=x86_64-linux-gnu', as_library, '-ffunction-sections', '-Wl,--icf=all',
    '@INPUT@', '-o', '@OUTPUT@',
  ],
  build_by_default: true,
)

foreach name, first : {'with-discarded-code': files('discarded.c'), 'without-discarded-code': []}
  custom_target(
    'names-' + name,
    input: [first, words_program],
    output: name,
    depend_files: words_headers,
    command: [clang, '-fuse-ld=bfd', '-ffunction-sections', '-fdata-sections', '-Wl,--gc-sections', '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach
