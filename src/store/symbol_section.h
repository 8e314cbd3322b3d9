// store/symbol_section.h: the stretches of a symbol table as the blocks of a part.
#pragma once

#include "store/catalog.h"

void symbol_section_write(const function_symbol_list *symbols, const struct catalog *catalog,
                          struct section_writer *out);

// NULL if no symbol covers `address`, or if the part is damaged. The result lives as long as `file`.
const struct function_symbol *symbol_section_find(struct part_file *file, uint64_t address);
// Reads every symbol, so that any damage comes to light.
void symbol_section_visit(struct part_file *file);
