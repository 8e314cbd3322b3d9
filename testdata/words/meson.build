words_library = files('text.c', 'table.c', 'rank.c')
words_program = files('main.c') + words_library
words_headers = files('words.h')

# Each entry is a file to build, and the command that builds it.
programs = {
  'gcc-bfd': [gcc, '-fuse-ld=bfd'],
  'gcc-gold': [gcc, '-fuse-ld=gold'],
  'gcc-mold': [gcc, '-fuse-ld=mold'],
  'clang-lld': [clang, '-fuse-ld=lld'],
  'clang-bfd': [clang, '-fuse-ld=bfd'],
  'unoptimized': [gcc, '-O0'],
  'no-pie': [gcc, '-fno-pie', '-no-pie'],
  'no-pie-lld': [clang, '-fuse-ld=lld', '-fno-pie', '-no-pie'],
  'static': [gcc, '-static'],
  'static-pie': [gcc, '-static-pie'],
  'dwarf2': [gcc, '-gdwarf-2'],
  'dwarf3': [gcc, '-gdwarf-3'],
  'dwarf4': [gcc, '-gdwarf-4'],
  'dwarf4-clang': [clang, '-gdwarf-4'],
  'dwarf64': [clang, '-gdwarf64', '-fuse-ld=lld'],
  'lto-gcc': [gcc, '-flto'],
  'lto-clang': [clang, '-flto', '-fuse-ld=lld'],
  'function-sections': [clang, '-ffunction-sections', '-fuse-ld=lld', '-Wl,--gc-sections'],
  'frame-pointers': [gcc, '-fno-omit-frame-pointer'],
  'no-build-id': [gcc, '-Wl,--build-id=none'],
  'short-build-id': [gcc, '-Wl,--build-id=0x0123456789abcdef'],
  'renamed': [gcc, '-fuse-ld=bfd', '-Dhash_word=hash$$$word'],
  'renamed-no-pie': [gcc, '-fno-pie', '-no-pie', '-Dhash_word=hash$$$word'],
  'revision-1': [gcc, '-fuse-ld=bfd', '-DREVISION=1'],
  'revision-2': [gcc, '-fuse-ld=bfd', '-DREVISION=2'],
}

# Shared libraries without main.c.
other_machine = [clang, '-fuse-ld=lld', '-nostdlib', '-ffreestanding']
libraries_to_build = {
  'libwords.so': [gcc],
  'libwords-lld.so': [clang, '-fuse-ld=lld'],
  'x86_64.so': other_machine + ['--target=x86_64-linux-gnu'],
  'i386.so': other_machine + ['--target=i386-linux-gnu'],
  'aarch64.so': other_machine + ['--target=aarch64-linux-gnu'],
  'thumb.so': other_machine + ['--target=armv7-linux-gnueabihf', '-mthumb'],
  'powerpc.so': other_machine + ['--target=powerpc-linux-gnu'],
}

words = {}
foreach name, command : programs + libraries_to_build
  is_library = name in libraries_to_build
  words += {
    name: custom_target(
      'words-' + name,
      input: is_library ? words_library : words_program,
      output: name,
      depend_files: words_headers,
      command: [command, is_library ? as_library : [], '@INPUT@', '-o', '@OUTPUT@'],
      build_by_default: true,
    ),
  }
endforeach
