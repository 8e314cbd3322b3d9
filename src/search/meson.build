sources += files(
  'companion.c',
  'debuginfod.c',
  'gather.c',
  'places.c',
  'scan.c',
  'search.c',
  'shelf.c',
)
