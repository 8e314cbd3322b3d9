// store/catalog.h: the two sections of a part that hold text: source files and functions, each under a number.
// Functions are numbered as the code first uses them, so those of one stretch of code share a block.
#pragma once

#include "store/part_writer.h"
#include "symbols/frame_table.h"
#include "symbols/symbol_table.h"

typedef VEC(const struct function_symbol *) function_symbol_list;

// A function of the debug information, or the name of a symbol that is none.
struct catalog_function {
    struct str name;
    uint32_t start_line;
    uint32_t file;  // Where most of its code is from. File 0 is the unknown one.
};

// The numbers that a part's text gets.
struct catalog {
    VEC(struct catalog_function) functions;
    str_list files;                         // Item n is file n + 1.
    uint32_t *function_of_scope;            // For each scope that a row leads to.
    uint32_t *file_of_string;               // For each string that such a scope or a row has as its file.
    VEC(uint32_t) function_of_symbol_name;  // For each name of each symbol, in order.
};

// Borrows the text of `frames`, which is finished, and of `symbols`, which are sorted.
void catalog_init(struct catalog *catalog, const struct frame_table *frames, const function_symbol_list *symbols);
void catalog_deinit(struct catalog *catalog);
void catalog_write(const struct catalog *catalog, struct section_writer *files, struct section_writer *functions);

// These two are false if the part is damaged. The name is valid until the next function is read.
bool catalog_read_function(struct part_file *file, uint32_t number, struct catalog_function *out);
// The path lives as long as `file`.
bool catalog_read_file(struct part_file *file, uint32_t number, struct str *out);
