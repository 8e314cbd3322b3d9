#!/bin/sh
# Usage: spelling_seeds.sh FIXTURES FOLDER
set -eu
nm --just-symbols "$1"/shapes/* "$1"/primes/* 2>/dev/null | grep '^_[ZR]' | sort -u | c++filt | awk -v folder="$2" \
    'NR % 8 == 0 { file = folder "/" NR; printf "%s", $0 >file; close(file) }'
