// object/object.h: one binary file of any format, or one slice of a universal file.
// Opening reads only the headers. All that an object hands out borrows from it, and lives until object_close().
#pragma once

#include "base/compress.h"
#include "base/file.h"
#include "base/span.h"
#include "object/identity.h"

struct section {
    struct str name;   // Debug sections go by their ELF names, such as ".debug_info", in every format.
    uint64_t address;  // At link time. 0 if it is not loaded.
    uint64_t size;     // In memory, and once inflated.
    struct str bytes;  // As they lie in the file, after any compression header. Empty if the file leaves them out.
    enum compression compression;
    bool is_code;
};

enum symbol_binding { BINDING_GLOBAL, BINDING_WEAK, BINDING_LOCAL };

// A function's symbol. Readers leave out data, labels and markers such as $x.
struct symbol {
    uint64_t address;
    uint64_t size;     // 0 if unknown. Such a symbol reaches to the next one, but not past `limit`.
    uint64_t limit;    // Read only when `size` is 0.
    const char *name;  // Mangled, without Mach-O's leading underscore. It ends in a NUL, and is not empty.
    enum symbol_binding binding;
    bool is_stub;  // It only jumps on to a function elsewhere, as a PLT entry does.
};

typedef VEC(struct symbol) symbol_list;

struct object {
    const char *path;
    struct identity identity;
    bool big_endian;
    uint8_t address_size;
    size_t slice_count;  // How many objects the file holds: more than one only in a universal file.
    VEC(struct section) sections;
    span_list code;                       // The code sections, flat. A span's value is the index of its section.
    bool has_go_table, needs_go_symbols;  // See go_table.h.
    struct str warning;                   // For people: what was skipped in opening it. Empty if nothing was.

    struct str bytes;  // The file, or this slice of it, unpacked.
    struct mapped_file file;
    struct buffer unpacked;
    struct arena arena;
    const struct object_reader *reader;
    void *reader_state;
};

// What each format implements. object.c has the table.
struct object_reader {
    // Whether the first bytes are this format's.
    bool (*recognizes)(struct str bytes);
    // Fills `identity`, `big_endian`, `address_size` and `sections` from `bytes`. For a universal file it also
    // sets `slice_count` and narrows `bytes`. The caller checks and sorts the segments, derives `code`,
    // and reads what sections of any format can hold: DWARF, a debuglink, Go's pclntab.
    bool (*open)(struct object *object, size_t slice, struct error *err);
    void (*read_symbols)(struct object *object, symbol_list *out);
    // Optional. Applies the relocations that a file which was never linked has for a debug section.
    bool (*relocate)(struct object *object, const struct section *section, char *bytes, struct error *err);
    // Optional. Called also after a failed open.
    void (*close)(struct object *object);
};

enum object_status {
    OBJECT_OPENED,
    OBJECT_UNREADABLE,    // Missing, forbidden, or no regular file.
    OBJECT_UNRECOGNIZED,  // No binary.
    OBJECT_DAMAGED,
};

enum object_trust {
    OBJECT_FOUND,  // The search came upon it, or an input named it. Only binaries are read.
    OBJECT_GIVEN,  // The user named it. A symbol map, which is text and has no magic number, is read too.
};

// Sets `*out` only when it returns OBJECT_OPENED, and else fills `err`, naming the file.
enum object_status object_open(const char *path, size_t slice, enum object_trust trust, struct object **out,
                               struct error *err);
// The same for bytes that outlive the object. `name` stands for the path.
enum object_status object_open_bytes(const char *name, struct str bytes, size_t slice, enum object_trust trust,
                                     struct object **out, struct error *err);
// Safe on NULL.
void object_close(struct object *object);
// Whether the file is a binary, sound or damaged.
bool object_is_at(const char *path, enum object_trust trust);

// The first section of that name whose bytes are in the file, or NULL.
const struct section *object_section(const struct object *object, struct str name);

// The instructions of the code section that holds `address`, and where they start. Empty if the file has none.
struct str object_code_around(const struct object *object, uint64_t address, uint64_t *start);

// Appends all function symbols, in any order. It skips what is damaged.
void object_read_symbols(struct object *object, symbol_list *out);

// Whether the file was written to while it was open, so that what was read cannot be believed.
bool object_changed(const struct object *object);
