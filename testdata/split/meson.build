# Split DWARF. NAME has its debug information in NAME-*.dwo, and again in NAME.dwp.
# NAME-whole is the same code, not split. The folder that they record does not exist.

elsewhere = '-fdebug-prefix-map=' + meson.project_build_root() + '=/nonexistent/build/release'
dwp = find_program('llvm-dwp')

foreach name, compiler : {
  'gcc-dwarf4': [gcc, elsewhere, '-gdwarf-4'],
  'gcc-dwarf5': [gcc, elsewhere, '-gdwarf-5'],
  'clang-dwarf4': [clang, elsewhere, '-gdwarf-4'],
  'clang-dwarf5': [clang, elsewhere, '-gdwarf-5'],
}
  objects = []
  pieces = []
  foreach source : ['main', 'text', 'table', 'rank']
    unit = custom_target(
      f'split-@name@-@source@',
      input: f'../words/@source@.c',
      output: [f'@name@-@source@.o', f'@name@-@source@.dwo'],
      depend_files: words_headers,
      command: [compiler, '-gsplit-dwarf', '-c', '@INPUT@', '-o', '@OUTPUT0@'],
    )
    objects += unit[0]
    pieces += unit[1]
  endforeach

  foreach output, inputs : {name: objects, name + '-whole': words_program}
    custom_target(
      'split-' + output,
      input: inputs,
      output: output,
      depend_files: words_headers,
      command: [compiler, '@INPUT@', '-o', '@OUTPUT@'],
      build_by_default: true,
    )
  endforeach

  custom_target(
    f'split-@name@.dwp',
    input: pieces,
    output: name + '.dwp',
    command: [dwp, '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach
