// object/pe.h: Windows programs and DLLs, after Microsoft's "PE Format". Shared by pe.c and pe_symbols.c.
// An RVA is an address counted from the image's base.
#pragma once

#include "object/object.h"

extern const struct object_reader pe_reader;

enum pe_directory { PE_EXPORTS = 0, PE_EXCEPTIONS = 3, PE_DEBUG = 6, PE_DIRECTORY_COUNT };
enum { PE_SYMBOL_BYTES = 18 };

// `object.sections` is in the order of the section table, which symbols count from 1.
struct pe_state {
    uint64_t image_base;
    struct {
        uint32_t rva, size;
    } directories[PE_DIRECTORY_COUNT];
    span_list loaded;  // Flat, by RVA. A span's value is the index of its section.
    struct str symbols;
    struct str names;  // COFF's string table, cut after the last NUL.
};

static inline struct pe_state *pe_state_of(const struct object *object) {
    return object->reader_state;
}

// From `rva` to the end of its section. Empty if the file does not hold it.
struct str pe_bytes_from(const struct object *object, uint32_t rva);
struct str pe_directory_bytes(const struct object *object, enum pe_directory directory);

void pe_read_symbols(struct object *object, symbol_list *out);
