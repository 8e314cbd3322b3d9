project(
  'psym',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-Wno-missing-field-initializers', language: 'c')
strict_warnings = ['-Wconversion', '-Wshadow', '-Wformat=2']

if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
  add_project_link_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

static = get_option('static')
if static
  add_project_arguments('-DPSYM_STATIC', language: 'c')
  add_project_link_arguments('-static', language: 'c')
endif

# Debian 12's libdwarf has no pkg-config file, and keeps its headers in a folder of their own.
libdwarf = dependency('libdwarf', method: 'pkg-config', required: false, static: static)
if not libdwarf.found()
  libdwarf = declare_dependency(
    dependencies: cc.find_library('dwarf', static: static),
    compile_args: ['-isystem', '/usr/include/libdwarf'],
  )
endif

libraries = [
  libdwarf,
  dependency('threads'),
  dependency('libxxhash').partial_dependency(compile_args: true, includes: true),
  cc.find_library('iberty', has_headers: ['libiberty/demangle.h']),
  cc.find_library('m'),
]
foreach name : ['libprotobuf-c', 'zlib', 'libelf', 'libisal', 'libzstd', 'liblzma', 'json-c', 'libpcre2-8']
  libraries += dependency(name, static: static)
endforeach

subdir('proto')
subdir('src')
subdir('cmd/psym')

psym = executable('psym', command_sources, c_args: strict_warnings + command_arguments, dependencies: core, install: true)

if meson.can_run_host_binaries()
  subdir('cmd/psym/generate')
endif
manual = get_option('datadir') / 'doc/psym'
install_data('CHANGELOG.md', 'LICENSE', install_dir: manual)
install_subdir('docs', install_dir: manual, strip_directory: true)

if get_option('tests')
  subdir('tests/unit')
endif
if get_option('fuzzers')
  subdir('tests/fuzz')
endif
if get_option('fixtures')
  subdir('testdata')
endif
