option_table = files('options.c')
command_sources = option_table + files(
  'help.c',
  'lookup.c',
  'main.c',
  'parse.c',
  'store.c',
  'symbolize.c',
)
command_arguments = [
  '-DPSYM_VERSION="@0@"'.format(meson.project_version()),
  '-DLIBELF_VERSION="@0@"'.format(dependency('libelf').version()),
]
