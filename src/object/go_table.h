// object/go_table.h: finding Go's pclntab, which the runtime needs for stack traces and `strip` therefore leaves in.
// The layouts are those of runtime/symtab.go and runtime/runtime2.go, from Go 1.16 on.
#pragma once

#include "object/object.h"

// Each is named for the first release that wrote it.
enum go_layout { GO_1_16, GO_1_18, GO_1_20 };

struct go_table {
    const struct object *object;
    enum go_layout layout;
    uint8_t instruction_size;  // The unit of the address steps in `values`.
    size_t function_count;
    struct str names, unit_files, file_names, values, functions;  // Each runs to the end of the section.
    uint64_t functions_address;
    uint64_t text, function_data;  // What the offsets of Go 1.18 and later count from.
    span_list data;                // Flat: the loaded sections that hold no code, with their indexes.
    span_list relocations;         // Flat: the pointers that an ELF file leaves to the loader, with their values.
};

struct go_function {
    uint64_t start, end;  // The end is the next function's start.
    uint32_t name, start_line, first_unit_file;
    uint32_t stack_sizes, files, lines, inline_indexes;  // Offsets in `values`, or 0.
    uint64_t inline_tree;                                // An address, or 0.
};

// Whether the file holds a Go program. Cheap enough for every file of a scan.
bool go_table_is_present(const struct object *object);

// `object` must outlive the table.
bool go_table_init(struct go_table *table, const struct object *object, struct error *err);
// Safe after a failed init.
void go_table_deinit(struct go_table *table);

// The starts rise with `index`. At `function_count` it gives the end of Go's code.
uint64_t go_function_start(const struct go_table *table, size_t index);
// False if the entry is damaged.
bool go_function_at(const struct go_table *table, size_t index, struct go_function *out);
// Empty, or text that ends in a NUL.
struct str go_string_at(struct str strings, uint32_t offset);
// Replaces `out` with one of the tables of a function, flat and without its negative values.
void go_read_values(const struct go_table *table, const struct go_function *function, uint32_t offset, span_list *out);
// From a link-time address to the end of its section.
struct str go_bytes_from(const struct go_table *table, uint64_t address);

// Appends a symbol for each function. A damaged table gives none.
void go_read_symbols(const struct object *object, symbol_list *out);
