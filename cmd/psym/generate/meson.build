generate = executable('generate', 'generate.c', option_table, c_args: strict_warnings, dependencies: core)

man_template = configure_file(
  input: 'psym.1.in',
  output: 'psym.1.in',
  configuration: {'VERSION': meson.project_version(), 'OPTIONS': '@OPTIONS@'},
)

data = get_option('datadir')
foreach language, file : {
  'man': [man_template, 'psym.1', get_option('mandir') / 'man1'],
  'bash': ['psym.bash.in', 'psym', data / 'bash-completion/completions'],
  'zsh': ['psym.zsh.in', '_psym', data / 'zsh/site-functions'],
  'fish': ['psym.fish.in', 'psym.fish', data / 'fish/vendor_completions.d'],
}
  custom_target(
    language,
    input: file[0],
    output: file[1],
    command: [generate, language, '@INPUT@'],
    capture: true,
    install: true,
    install_dir: file[2],
  )
endforeach
