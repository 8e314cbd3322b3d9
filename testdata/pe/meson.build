# PE files, made without a Windows SDK.
bare_windows = [bare_clang, '-fuse-ld=lld', '-nostdlib', '-mno-stack-arg-probe', '-fasynchronous-unwind-tables']
as_program = [bare_main, '-Wl,/entry:main,/subsystem:console']
with_dwarf = ['-gdwarf-4', '-Wl,/debug:dwarf']
exports = ['-shared', '-Wl,/noentry,/export:summarize,/export:count_words,/export:hash_word']
windows_files = {
  'x86_64.exe': ['x86_64', as_program, with_dwarf],
  'i686.exe': ['i686', as_program, with_dwarf],
  'aarch64.exe': ['aarch64', as_program, with_dwarf],
  'x86_64.dll': ['x86_64', exports, with_dwarf],
  'aarch64.dll': ['aarch64', exports, with_dwarf],
  'pdb.exe': ['x86_64', as_program, ['-gcodeview', '-Wl,/debug']],
}

foreach name, recipe : windows_files
  custom_target(
    'pe-' + name,
    input: words_library,
    output: name,
    depend_files: words_headers + bare_main,
    command: [bare_windows, '--target=' + recipe[0] + '-windows-msvc', recipe[1], recipe[2], '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach
