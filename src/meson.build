sources = []
subdir('base')
subdir('object')
subdir('symbols')
subdir('store')
subdir('binary')
subdir('profile')
subdir('mapping')
subdir('search')
subdir('ingest')
subdir('placement')
subdir('resolve')
subdir('report')
sources += files('destination.c', 'lookup.c', 'symbolize.c')

core_library = static_library(
  'psym',
  sources,
  profile_proto,
  c_args: strict_warnings,
  dependencies: libraries,
  include_directories: proto_include,
)
core = declare_dependency(link_with: core_library, dependencies: libraries, include_directories: '.')
