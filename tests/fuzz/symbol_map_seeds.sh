#!/bin/sh
# Usage: symbol_map_seeds.sh FIXTURES FOLDER
set -eu
nm --numeric-sort "$1/kernel/x86_64" >"$2/System.map"
nm --defined-only "$1/kernel/word-count.ko" | sed 's/^0*\(....\) \(.*\)/ffffffffc000\1 \2\t[word_count]/' |
    cat "$2/System.map" - >"$2/kallsyms"
nm --print-size "$1/words/gcc-bfd" | awk 'NF == 4 { print $1, $2, $4 }' >"$2/perf-1.map"
