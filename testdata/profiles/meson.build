# The .txt files beside this one are short made-up profiles, which the tests read in place.
custom_target(
  'profiles-go-text',
  input: 'text.go',
  output: 'go-text',
  command: [find_program('go'), 'build', '-o', '@OUTPUT@', '@INPUT@'],
  env: {'GOCACHE': meson.current_build_dir() / 'go-cache', 'CGO_ENABLED': '0'},
  build_by_default: true,
)
