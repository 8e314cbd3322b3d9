#!/bin/sh
# Usage: elf_seeds.sh FIXTURES FOLDER
set -eu
for name in words/gcc-gold words/i386.so words/thumb.so words/powerpc.so words/aarch64.so names/libnames.so; do
    llvm-objcopy --strip-debug "$1/$name" "$2/$(basename "$name")"
done
cp "$1/kernel/word-count.ko" "$1/kernel/x86_64" "$2"
xz --stdout "$2/word-count.ko" >"$2/word-count.ko.xz"
for method in zlib zlib-gnu zstd; do
    objcopy --compress-debug-sections=$method "$1/names/libnames.so" "$2/$method"
done
objcopy --only-keep-debug "$2/libnames.so" "$2/mini"
xz --force "$2/mini"
objcopy --strip-all --add-gnu-debuglink="$2/zlib" --add-section .gnu_debugdata="$2/mini.xz" "$2/libnames.so" "$2/linked"
llvm-objcopy --strip-sections "$2/libnames.so" "$2/no-sections"
