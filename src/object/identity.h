// object/identity.h: what a file says about which build it belongs to, how it is laid out, and what it holds.
// It is plain data, which is all that the search and placement need, and what the store keeps of a file's headers.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

// The store keeps the numbers of these four enums: add to their ends only.
enum object_format { FORMAT_ELF, FORMAT_MACHO, FORMAT_PE, FORMAT_SYMBOL_MAP };

enum machine { MACHINE_OTHER, MACHINE_X86, MACHINE_X86_64, MACHINE_AARCH64, MACHINE_ARM };

enum object_kind {
    KIND_FIXED,      // Runs at its link-time addresses: an ELF program that is no PIE, or a dump of a live process.
    KIND_MOVABLE,    // The loader slides it: a PIE, a library, all Mach-O and PE.
    KIND_KERNEL,     // A vmlinux, System.map or kallsyms, which is placed by an anchor symbol.
    KIND_MODULE,     // A kernel module, with its code laid out from address 0 as the kernel lays it out.
    KIND_COMPANION,  // Never runs, and only serves another file's DWARF: .dwo, .dwp, .o, a dwz file.
};

enum symbol_level {
    SYMBOLS_NONE,
    SYMBOLS_EXPORTED,  // Only what other binaries link against.
    SYMBOLS_ALL,
};

// What the loader maps as one piece. The offset is counted as a profile's mappings count it: in the file for ELF,
// in the slice for Mach-O, and from the image base for PE. In a file without code it means nothing.
struct segment {
    uint64_t offset, address, file_size, memory_size;
    bool is_code;
};

struct identity {
    enum object_format format;
    enum machine machine;
    enum object_kind kind;
    enum symbol_level symbols;
    bool is_program;  // Not a library.
    bool has_code;    // The instructions are here. False in a debug-only file, a dSYM or a symbol map.
    bool has_lines;   // It holds source lines, or knows where they are: DWARF, a debug map, Go's pclntab.
    bool has_dwarf;   // Those lines are DWARF's, which cover more than a pclntab does.
    bool needs_pdb;   // A PE file whose lines are in a PDB, which psym does not read.

    struct str build_id;     // As bytes: the GNU note, LC_UUID, or the GUID and age of a PE file. May be empty.
    struct str go_build_id;  // The text of Go's own note. May be empty.
    struct str debuglink;    // The name in .gnu_debuglink, with the CRC-32 of the file that it means.
    uint32_t debuglink_crc;

    uint64_t kernel_text, kernel_stext;  // KIND_KERNEL: the addresses of the anchors _text and _stext, or 0.

    const struct segment *segments;  // By rising address. No end wraps around.
    size_t segment_count;
};

// A portable encoding, which is part of the store's format.
void identity_encode(const struct identity *identity, struct buffer *out);
// Copies into `arena`. False if the bytes are damaged.
bool identity_decode(struct cursor *c, struct arena *arena, struct identity *out);

// A build ID without its trailing zero bytes, with which perf pads short ones. IDs are compared in this form.
struct str build_id_key(struct str id);
// Whether `id` is the identity's build ID or its Go build ID. An empty one is nobody's.
bool identity_has_id(const struct identity *identity, struct str id);

// Whether the identity has an ID of the kind of `id`, Go's or not, and it is another.
bool identity_contradicts_id(const struct identity *identity, struct str id);

// What a file is called, in the form in which it is matched with a mapping's name: the base name in lower case,
// without .debug or a module's .xz, and with a module's dashes as the underscores that the kernel shows.
struct str name_key(struct arena *arena, struct str path);

// The code segment that holds a link-time address, or NULL.
const struct segment *identity_code_at(const struct identity *identity, uint64_t address);

const char *machine_name(enum machine machine);
const char *object_format_name(enum object_format format);
