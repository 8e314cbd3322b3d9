sources += files(
  'branch_section.c',
  'catalog.c',
  'frame_read.c',
  'frame_write.c',
  'layout.c',
  'part_codec.c',
  'part_file.c',
  'part_writer.c',
  'store.c',
  'symbol_section.c',
)
