#!/bin/sh
# Usage: pe_seeds.sh FIXTURES FOLDER
set -eu
cp "$1"/pe/pdb.exe "$1"/pe/i686.exe "$1"/pe/x86_64.dll "$2"
for machine in x86_64 aarch64; do
    llvm-strip "$1/pe/$machine.dll" -o "$2/exports-$machine.dll"
done
