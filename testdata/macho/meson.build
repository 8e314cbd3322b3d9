# Mach-O files, made without Apple's SDK. Each binary has a debug map that names the .o files beside it.
lld = find_program('lld')
lipo = run_command(clang[0], '-print-prog-name=llvm-lipo', check: true).stdout().strip()
bare_main = files('main.c')
bare_clang = [clang[0], '-O2', '-g', '-ffreestanding', '-fno-stack-protector']

macho = {}
foreach machine : ['x86_64', 'arm64']
  objects = []
  foreach name, source : {'main': bare_main, 'text': words_library[0], 'table': words_library[1], 'rank': words_library[2]}
    objects += custom_target(
      f'macho-@name@-@machine@.o',
      input: source,
      output: f'@name@-@machine@.o',
      depend_files: words_headers,
      command: [bare_clang, f'--target=@machine@-apple-macos11', '-c', '@INPUT@', '-o', '@OUTPUT@'],
    )
  endforeach
  library_objects = [objects[1], objects[2], objects[3]]
  link = [lld, '-flavor', 'darwin', '-arch', machine, '-platform_version', 'macos', '11', '11']
  kinds = {
    'program': [objects, []],
    'library': [library_objects, '-dylib'],
    'bundle': [library_objects, '-bundle'],
    'stubs': [objects[0], ['-undefined', 'dynamic_lookup']],
  }
  foreach kind, recipe : kinds
    name = f'@kind@-@machine@'
    binary = custom_target(
      'macho-' + name,
      input: recipe[0],
      output: name,
      command: [link, recipe[1], '@INPUT@', '-o', '@OUTPUT@'],
      build_by_default: true,
    )
    # What a .dSYM bundle holds in Contents/Resources/DWARF.
    debug = custom_target(
      f'macho-@name@.dwarf',
      input: binary,
      output: name + '.dwarf',
      command: [find_program('dsymutil'), '--flat', '@INPUT@', '-o', '@OUTPUT@'],
      build_by_default: true,
    )
    macho += {name: binary, name + '.dwarf': debug}
  endforeach
endforeach

foreach suffix : ['', '.dwarf']
  custom_target(
    'macho-universal' + suffix,
    input: [macho['program-x86_64' + suffix], macho['program-arm64' + suffix]],
    output: 'universal' + suffix,
    command: [lipo, '-create', '@INPUT@', '-output', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach
