sources += files(
  'layout.c',
  'part_file.c',
  'store.c',
)
