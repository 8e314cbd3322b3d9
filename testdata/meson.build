# The binaries that the tests symbolize. They are built by custom targets, so the compiler and flags
# chosen for psym do not reach them. A test asks for one by its path below this folder: "words/gcc-bfd".

usual_flags = ['-O2', '-g', '-Wl,--build-id']
gcc = [find_program('gcc'), usual_flags]
gxx = [find_program('g++'), usual_flags]
clang = [find_program('clang'), usual_flags]
clangxx = [find_program('clang++'), usual_flags]
rustc = find_program('rustc')
as_library = ['-shared', '-fPIC', '-Wl,-Bsymbolic']

subdir('words')  # First: the others link its sources in other ways.
subdir('shapes')
subdir('primes')
subdir('layouts')
subdir('names')
subdir('kernel')
subdir('split')
subdir('profiles')
subdir('macho')
subdir('pe')  # After macho, whose main.c it shares.
subdir('go')
