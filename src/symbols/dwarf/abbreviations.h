// symbols/dwarf/abbreviations.h: a unit's abbreviation table, restated for libdwarf (DWARF 5, section 7.5.3).
//
// An entry is a code and bare values. The code's abbreviation says which attributes those are, and in what form.
// libdwarf is given a table that describes the same bytes more simply:
// - What psym needs is stated as a plain number, and unit.c gives it its meaning. This avoids the forms that
//   libdwarf misreads (strx3 and addrx1 to addrx4 in 20210528, ref_sup4 in all releases), and its need to have
//   every file that an index or a reference may lead to tied to one handle.
// - What psym does not need is merged into a few wide fillers, which libdwarf steps over several times as fast.
#pragma once

#include "base/buffer.h"

enum field {
    FIELD_NAME,
    FIELD_LINKAGE_NAME,
    FIELD_ABSTRACT_ORIGIN,
    FIELD_SPECIFICATION,
    FIELD_DECL_LINE,
    FIELD_LOW_PC,
    FIELD_HIGH_PC,
    FIELD_RANGES,
    FIELD_CALL_FILE,
    FIELD_CALL_LINE,
    FIELD_CALL_COLUMN,
    FIELD_COMP_DIR,
    FIELD_DWO_NAME,
    FIELD_DWO_ID,
    FIELD_STR_OFFSETS_BASE,
    FIELD_ADDR_BASE,
    FIELD_RNGLISTS_BASE,
    FIELD_GNU_RANGES_BASE,
    FIELD_COUNT,
};

// In the restated table a field is the attribute FIELD_ATTRIBUTE + field. The third byte of a three-byte form is
// THIRD_BYTE_ATTRIBUTE + field. libdwarf attaches no behaviour to either range, and each number fits one byte.
enum { FIELD_ATTRIBUTE = 0x38, THIRD_BYTE_ATTRIBUTE = 0x58 };
// Marks the end of an entry whose size varies.
enum { END_ATTRIBUTE = 0x57 };

enum entry_kind {
    ENTRY_OTHER,
    ENTRY_UNIT,
    ENTRY_NAMESPACE,
    ENTRY_FUNCTION,
    ENTRY_INLINED_CALL,
    ENTRY_BLOCK,
    ENTRY_CALL_SITE,  // Its only field is the return address, as FIELD_LOW_PC.
};

// What all entries with one code have in common.
struct shape {
    uint8_t kind;  // An enum entry_kind.
    bool has_children, is_declaration;
    bool has_sibling;             // It says where its children end, so stepping over them is free.
    bool size_varies;             // The restated abbreviation then ends with END_ATTRIBUTE.
    uint32_t size;                // Otherwise: the bytes of each entry, with its code and without its children.
    uint16_t forms[FIELD_COUNT];  // As the file states them; 0 where the field is absent.
};

// What the size of a form can depend on.
struct encoding {
    uint8_t version, address_size, offset_size;
};

// A zeroed table is empty.
struct abbreviations {
    uint64_t offset;  // In .debug_abbrev.
    struct encoding encoding;
    struct buffer restated;
    VEC(struct shape) shapes;  // By code.
};

// Replaces the table by the one at `offset` of `section`. False if that is damaged.
bool abbreviations_read(struct abbreviations *table, struct str section, uint64_t offset, struct encoding encoding);
void abbreviations_deinit(struct abbreviations *table);
