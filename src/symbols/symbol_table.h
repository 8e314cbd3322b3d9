// symbols/symbol_table.h: from a link-time address to the function symbol around it.
// Where symbols nest, the one that starts last wins. One without a size never hides one that has a size.
#pragma once

#include "object/object.h"

// A stretch of code under the symbols that start at one address.
struct function_symbol {
    uint64_t start, end;      // The stretch: all of the function, unless another symbol lies within it.
    uint64_t entry;           // The symbols' address.
    const struct str *names;  // Aliases, with the public one first. There is at least one.
    size_t name_count;
    bool is_stub;
    bool is_folded;  // The names are those of different functions, whose code the linker merged.
};

// A zeroed table is empty.
struct symbol_table {
    symbol_list symbols;
    span_list by_address;  // Each symbol's address, size and index.
    span_list stretches;   // Flat. A span's value leads to the first of its symbols in `by_address`.
    const struct function_symbol **described;  // For each stretch, from its first use on.
    struct arena arena;
};

// Takes over `symbols`, whose names must outlive the table.
void symbol_table_init(struct symbol_table *table, symbol_list *symbols);
void symbol_table_deinit(struct symbol_table *table);

// NULL if no symbol covers `address`. What these return lives as long as the table.
const struct function_symbol *symbol_table_find(struct symbol_table *table, uint64_t address);
// The stretches by rising address, for `index` below `stretches.count`. NULL for one without a name.
const struct function_symbol *symbol_table_get(struct symbol_table *table, size_t index);
