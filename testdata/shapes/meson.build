foreach name, command : {
  'gcc': [gxx],
  'clang': [clangxx, '-fuse-ld=lld'],
  'clang-minimal': [clangxx, '-fuse-ld=lld', '-g1'],
}
  custom_target(
    'shapes-' + name,
    input: 'shapes.cc',
    output: name,
    command: [command, '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach
