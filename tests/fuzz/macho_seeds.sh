#!/bin/sh
# Usage: macho_seeds.sh FIXTURES FOLDER
set -eu
for name in stubs-x86_64 library-x86_64 library-arm64.dwarf rank-arm64.o universal.dwarf; do
    cp "$1/macho/$name" "$2"
done
