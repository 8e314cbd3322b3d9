sources += files(
  'location_rules.c',
  'name_rules.c',
  'normalize.c',
  'range_rules.c',
)
