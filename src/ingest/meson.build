sources += files(
  'add.c',
  'snapshot.c',
  'sources.c',
)
