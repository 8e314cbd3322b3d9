# Each NAME_fuzz.c is a libFuzzer target. corpus/NAME holds the inputs that once broke it.
fuzzers = [
  'archive',
  'elf',
  'go_table',
  'macho',
  'pe',
  'spelling',
  'symbol_map',
  'line_program',
  'legacy_contention',
  'legacy_count',
  'legacy_cpu',
  'legacy_heap',
  'legacy_jemalloc',
  'legacy_thread',
  'perf',
  'profile',
  'prune',
  'stored_part',
]

foreach name : fuzzers
  executable(name + '_fuzz', name + '_fuzz.c', dependencies: core, link_args: '-fsanitize=fuzzer')
endforeach
