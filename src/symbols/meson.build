sources += files(
  'alias.c',
  'demangle.c',
  'frame_table.c',
  'spelling.c',
  'symbol_table.c',
)
