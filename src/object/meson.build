sources += files(
  'branch.c',
  'elf.c',
  'elf_module.c',
  'elf_plt.c',
  'elf_symbols.c',
  'identity.c',
  'object.c',
)
