# The word counter, linked as Linux links its image and its modules.

script = ['-Wl,-T,' + meson.current_source_dir() / 'vmlinux.ld', '-Wl,-e,start_kernel']
x86_64_kernel = [other_machine, '--target=x86_64-linux-gnu', '-mcmodel=kernel', '-fno-pie']

foreach name, command : {
  'x86_64': [x86_64_kernel, '-static', '-Wl,--defsym=KERNEL_BASE=0xffffffff81000000,--defsym=HEADER_BYTES=0'],
  'arm64': [
    other_machine, '--target=aarch64-linux-gnu', '-fpie', '-shared', '-Wl,-Bsymbolic',
    '-Wl,--defsym=KERNEL_BASE=0xffffffc010080000,--defsym=HEADER_BYTES=0x800',
  ],
}
  custom_target(
    'kernel-' + name,
    input: ['start.c', words_library],
    output: name,
    depend_files: [words_headers, 'vmlinux.ld'],
    command: [command, script, '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach

module = custom_target(
  'kernel-module',
  input: [words_library, 'module.c'],
  output: 'word-count.ko',
  depend_files: words_headers,
  command: [x86_64_kernel, '-no-pie', '-r', '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: true,
)

# The same code where the kernel would put it, which llvm-symbolizer can answer for.
custom_target(
  'kernel-module-loaded',
  input: module,
  output: 'word-count-loaded',
  depend_files: 'module.ld',
  command: [x86_64_kernel, '-static', '-Wl,-T,' + meson.current_source_dir() / 'module.ld', '-Wl,-e,init_module', '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: true,
)
