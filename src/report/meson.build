sources += files(
  'explanation.c',
  'gates.c',
  'json.c',
  'markdown.c',
  'report.c',
  'summary.c',
  'unused.c',
  'words.c',
)
