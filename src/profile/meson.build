sources += files(
  'folded.c',
  'memory_map.c',
  'profile.c',
  'proto_decode.c',
  'proto_encode.c',
  'prune.c',
  'read.c',
  'sample.c',
  'scan.c',
)
