# Each NAME_fuzz.c is a libFuzzer target. corpus/NAME holds the inputs that once broke it.
fuzzers = [
  'elf',
  'line_program',
  'proto',
]

foreach name : fuzzers
  executable(name + '_fuzz', name + '_fuzz.c', dependencies: core, link_args: '-fsanitize=fuzzer')
endforeach
