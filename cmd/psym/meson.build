command_sources = files(
  'help.c',
  'lookup.c',
  'main.c',
  'options.c',
  'parse.c',
  'store.c',
  'symbolize.c',
)
command_arguments = [
  '-DPSYM_VERSION="@0@"'.format(meson.project_version()),
  '-DLIBELF_VERSION="@0@"'.format(dependency('libelf').version()),
]
