sources += files(
  'profile.c',
  'proto_decode.c',
  'proto_encode.c',
  'read.c',
  'sample.c',
)
