# Each Go program comes twice: with DWARF, and as NAME-stripped with only its pclntab. Their code lies alike.
go_programs = {
  'linux': ['hot', 'linux', 'amd64', []],
  'darwin': ['hot', 'darwin', 'arm64', []],
  'windows': ['hot', 'windows', '386', []],
  'cgo': ['mixed', '', '', ['-linkmode=external']],
}

foreach name, recipe : go_programs
  foreach suffix, flags : {'': ['-compressdwarf=false'], '-stripped': ['-s', '-w']}
    custom_target(
      'go-' + name + suffix,
      input: recipe[0] / 'main.go',
      output: name + suffix,
      command: [find_program('go'), 'build', '-ldflags=' + ' '.join(flags + recipe[3]), '-o', '@OUTPUT@', '@INPUT@'],
      env: {
        'GOCACHE': meson.current_build_dir() / 'go-cache',
        'CGO_ENABLED': recipe[0] == 'mixed' ? '1' : '0',
        'CC': 'gcc',
        'GOOS': recipe[1],
        'GOARCH': recipe[2],
      },
      build_by_default: true,
    )
  endforeach
endforeach

# lld leaves each pointer 0, with its value in a relocation.
foreach release : ['116', '118', '120', '126', '127']
  custom_target(
    'go-table-' + release,
    input: 'table.c',
    output: 'table-' + release,
    command: [clang[0], '--target=x86_64-linux-gnu', '-ffreestanding', '-nostdlib', '-fuse-ld=lld', as_library]
    + ['-DGO=' + release, '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach
