sources += files(
  'binary.c',
  'file_part.c',
  'stored_part.c',
)
