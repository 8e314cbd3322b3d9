foreach name, flags : {'default-mangling': [], 'v0-mangling': ['-Csymbol-mangling-version=v0']}
  custom_target(
    'primes-' + name,
    input: 'primes.rs',
    output: name,
    # Both builds would otherwise write the same intermediate files.
    command: [rustc, '-O', '-g', flags, '-Cextra-filename=-' + name, '@INPUT@', '--emit=link=@OUTPUT@', '--out-dir=@PRIVATE_DIR@'],
    build_by_default: true,
  )
endforeach
