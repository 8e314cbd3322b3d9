#!/bin/sh
# Usage: line_program_seeds.sh FIXTURES FOLDER
set -eu
for name in gcc-bfd dwarf2 dwarf4 dwarf64 function-sections thumb.so powerpc.so; do
    llvm-objcopy --dump-section ".debug_line=$2/$name" "$1/words/$name" - >/dev/null
done
