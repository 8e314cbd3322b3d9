cmocka = dependency('cmocka')

# Each NAME_test.c is a program of its own.
unit_tests = [
  'address_space',
  'demangle',
  'gzip',
  'line_program',
  'memory_map',
  'part_codec',
  'span',
  'workers',
]

foreach name : unit_tests
  test(name, executable(name + '_test', name + '_test.c', dependencies: [core, cmocka]), suite: 'unit')
endforeach
