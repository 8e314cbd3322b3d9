// symbols/dwarf/unit.h: one compilation unit, its entries and their fields (DWARF 5, sections 2 and 7.5).
//
// .debug_info is a row of units, one for each source file, and each unit is a tree of entries.
// Every unit gets a libdwarf handle of its own, which sees no other unit. With one handle for the file, libdwarf
// would read the root of every unit before the wanted one, and search a list of them for each reference.
//
// The first failure sticks to the unit and later reads find nothing. Check `failed` before believing the results.
#pragma once

#include "base/hash_map.h"
#include "symbols/dwarf/abbreviations.h"
#include "symbols/dwarf/handle.h"
#include "symbols/dwarf/sections.h"

struct shared_abbreviations {
    struct abbreviations abbreviations;
    size_t users;
};

// The DWARF of one object.
struct dwarf_file {
    struct object *object;
    struct debug_sections sections;
    struct dwarf_file *shared;  // What dwz moved out of it, if that was found.

    span_list units;  // Where each unit lies. Filled by dwarf_file_list_units().
    bool units_are_listed;
    struct handle range_lists;                // Opened on first use.
    struct shared_abbreviations *last_table;  // Consecutive units often have the same.
    VEC(struct unit *) referred;              // Units that references have led to.
    struct hash_map referred_by_offset;
};

struct unit_header {
    uint64_t end, root, abbreviations_offset;  // `end` counts from the section's start, and `root` from the unit's.
    struct encoding encoding;
    uint8_t type;     // DW_UT_*
    uint64_t dwo_id;  // What ties a skeleton unit to its split unit.
};

// Where a split unit and its tables start in their sections. The tables of a .dwo file start at 0, unlike a .dwp's.
struct contribution {
    uint64_t unit, abbreviations, string_offsets, range_lists;
};

// A zeroed entry is none.
struct entry {
    Dwarf_Die die;
    const struct shape *shape;
};

// What an entry, or those that it refers to, say about a function.
struct function_facts {
    struct str linkage_name, name;
    uint32_t line;
};

struct unit {
    struct dwarf_file *file;
    uint64_t offset;
    struct unit_header header;
    struct shared_abbreviations *table;
    struct handle handle;
    struct entry root;

    struct unit *skeleton;  // For a split unit, whose addresses lie in the binary.
    uint64_t base_address, addresses_base, string_offsets_base, range_lists_base, split_ranges_base;

    struct hash_map facts_by_offset;
    VEC(struct function_facts) facts;

    bool failed;
    struct error err;
};

// False if no unit of DWARF 2 to 5 starts at `offset`. `end` is set whenever the length is sound.
bool unit_read_header(const struct dwarf_file *file, uint64_t offset, struct unit_header *out);
void dwarf_file_list_units(struct dwarf_file *file);
// Closes the units that references have led to, if there are many. No unit of the file may be in use.
void dwarf_file_trim(struct dwarf_file *file);
// Leaves `object` and `shared` open.
void dwarf_file_deinit(struct dwarf_file *file);

// Never NULL: see `failed`.
struct unit *unit_open(struct dwarf_file *file, uint64_t offset);
struct unit *unit_open_split(struct dwarf_file *file, struct unit *skeleton, struct contribution contribution);
void unit_close(struct unit *unit);
// Records a result of libdwarf other than DW_DLV_OK, or psym's own complaint. Both return false.
bool unit_fail_with(struct unit *unit, int result, Dwarf_Error cause);
bool unit_fail(struct unit *unit, const char *complaint);

// Each entry that these return is passed to entry_release() in the end. Offsets count from the unit's start.
struct entry entry_at(struct unit *unit, uint64_t offset);
struct entry entry_first_child(struct unit *unit, struct entry parent);
// Moves `*entry` on to the next with the same parent. False, with `*entry` as it was, if that was the last.
bool entry_advance(struct unit *unit, struct entry *entry);
void entry_release(struct entry entry);
uint64_t entry_offset(struct entry entry);
// Where the entry's own attributes end, and its children or the next entry start.
uint64_t entry_end(struct unit *unit, struct entry entry);

static inline bool entry_has(struct entry entry, enum field field) {
    return entry.shape->forms[field] != 0;
}

// The field as it stands in the entry. 0 if it is absent.
uint64_t entry_number(struct unit *unit, struct entry entry, enum field field);
// Empty if it is absent or lies in a file that is missing. It lives as long as the file's sections.
struct str entry_string(struct unit *unit, struct entry entry, enum field field);
// False if the field is absent, or is a number and no address.
bool entry_address(struct unit *unit, struct entry entry, enum field field, uint64_t *out);
// The unit that a reference leads to, and the offset in it. NULL if the field is absent or the unit's file is missing.
struct unit *entry_reference(struct unit *unit, struct entry entry, enum field field, uint64_t *offset);

// Item `index` of the table that starts at `base`: .debug_addr, .debug_str_offsets and .debug_rnglists are such.
uint64_t unit_indexed(struct unit *unit, struct str section, uint64_t base, uint64_t index, size_t width);
uint64_t unit_indexed_address(struct unit *unit, uint64_t index);
