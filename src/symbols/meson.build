sources += files(
  'alias.c',
  'frame_table.c',
  'symbol_table.c',
)
