#!/bin/sh
# Usage: archive_seeds.sh FIXTURES FOLDER
set -eu
for format in darwin gnu; do
    rm -f "$2/$format.a"
    llvm-ar --format=$format rcU "$2/$format.a" "$1/macho/main-x86_64.o" "$1/macho/stubs-x86_64.dwarf"
done
