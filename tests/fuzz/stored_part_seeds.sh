#!/bin/sh
# Usage: stored_part_seeds.sh FIXTURES FOLDER. psym is expected beside the fixtures.
set -eu
store=$(mktemp -d)
trap 'rm -rf "$store"' EXIT
"$1/../psym" store add -q --store "$store" "$1/words/gcc-bfd" "$1/words/aarch64.so" "$1/words/no-build-id" \
    "$1/shapes/clang" "$1/names/libnames.so" "$1/kernel/x86_64"
find "$store" -name '*.part' -exec cp {} "$2" \;
