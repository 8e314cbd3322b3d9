sources += files(
  'file_part.c',
)
