sources += files(
  'evidence.c',
  'judge.c',
  'layout.c',
  'names.c',
  'orphans.c',
  'place.c',
  'propose.c',
  'reach.c',
  'reading.c',
  'repair.c',
  'slide.c',
  'stages.c',
)
