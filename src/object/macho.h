// object/macho.h: Mach-O, thin or universal. Shared by the macho*.c files and the reader of the debug map.
// The layouts and numbers are those of Apple's <mach-o/loader.h>, <mach-o/nlist.h> and <mach-o/fat.h>.
#pragma once

#include "object/object.h"

extern const struct object_reader macho_reader;

// A run of equal stubs, which the table of indirect symbols names from `first_indirect` on.
struct macho_stubs {
    size_t section;
    uint32_t first_indirect, stub_size;
};

// `object.sections` is in the order of the load commands, which symbols count from 1.
struct macho_state {
    uint32_t cpu, file_type;
    uint64_t text_address;
    struct str symbols, indirect_symbols, function_starts;
    struct str names;  // Cut after the last NUL, so that every name ends within them.
    VEC(struct macho_stubs) stubs;
    bool lists_every_function, has_debug_map;
};

static inline struct macho_state *macho_state_of(const struct object *object) {
    return object->reader_state;
}

enum { MACHO_STAB_FUNCTION = 0x24, MACHO_STAB_OBJECT = 0x66 };

// An entry of the symbol table, be it a symbol or a "stab" of the debug map.
struct macho_symbol {
    const char *name;  // As in the file. Empty if it has none, or a bad one.
    uint8_t type, section;
    uint16_t description;
    uint64_t value;
};

size_t macho_symbol_count(const struct object *object);
// Zeros and an empty name for an index past the end.
struct macho_symbol macho_symbol_at(const struct object *object, size_t index);
// The code section in which a symbol is defined, or NULL.
const struct section *macho_code_section_of(const struct object *object, const struct macho_symbol *symbol);
void macho_read_symbols(struct object *object, symbol_list *out);

// The slice of a universal file that is for `cpu`, which may be an archive. Any other file comes back whole.
struct str macho_slice_for_cpu(struct str bytes, uint32_t cpu);
