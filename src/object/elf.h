// object/elf.h: ELF of either size and byte order, read through libelf. Shared by the elf_*.c files.
#pragma once

#include <gelf.h>

#include "object/object.h"

extern const struct object_reader elf_reader;

// `object.sections` has the indexes of the ELF section table. In a file without one, it has the code segments.
struct elf_state {
    Elf *elf;
    GElf_Ehdr header;
    size_t symtab, dynsym;          // Section indexes, or 0.
    struct object *mini_debuginfo;  // Opened when symbols are first read.
    struct buffer mini_debuginfo_bytes;
};

static inline struct elf_state *elf_state_of(const struct object *object) {
    return object->reader_state;
}

// A symbol table and its strings.
struct elf_symbols {
    Elf_Data *entries, *extended_indexes;
    size_t count;
    struct str names;  // Cut after the last NUL, so that every name ends within them.
};

// Empty if the section is missing or damaged.
struct elf_symbols elf_symbols_in(const struct object *object, size_t section);
// The symbol's name, or NULL if `index` or the entry is bad. `*section` is 0 unless it lies in one.
// In a file that was never linked, its value comes back as an address in psym's layout.
const char *elf_symbol_at(const struct object *object, const struct elf_symbols *table, size_t index, GElf_Sym *symbol,
                          size_t *section);

void elf_read_symbols(struct object *object, symbol_list *out);
void elf_read_plt_stubs(struct object *object, symbol_list *out);
void elf_find_kernel_anchors(struct object *object);

// Gives addresses to the sections of a file that was never linked, and makes its one segment.
void elf_lay_out_module(struct object *object);
bool elf_relocate(struct object *object, const struct section *section, char *bytes, struct error *err);
