// object/symbol_map.h: text files that list symbols by address, read as objects that hold no code.
//
//     ffffffff81000000 T _stext              /proc/kallsyms and System.map
//     ffffffffc0a01000 t ext4_bmap [ext4]    a module's symbol in kallsyms
//     7f3c5c0012a0 1c0 JS:*main app.js:3:14  perf-PID.map: a JIT's code, with its size
#pragma once

#include "object/object.h"

extern const struct object_reader symbol_map_reader;

// Whether a file's name says that it is a map. A compressed one has nothing else to show it.
bool symbol_map_is_named(struct str path);

// Shared by the files of this reader.
struct map_line {
    uint64_t address;
    uint64_t size;  // In a JIT's map.
    char type;      // In the kernel's: the letter of nm(1).
    struct str name;
    struct str module;  // With its brackets, or empty.
};

typedef VEC(struct map_line) map_line_list;

// Each appends symbols that have a size, by rising address and apart, but for aliases.
void kernel_map_read(struct object *object, const map_line_list *lines, symbol_list *out);
void jit_map_read(struct object *object, const map_line_list *lines, symbol_list *out);
