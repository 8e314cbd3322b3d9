sources += files(
  'file_part.c',
  'stored_part.c',
)
