// symbols/dwarf/sections.h: the bytes of the debug sections that lookups need, inflated and relocated.
// A section that needs neither is used where it lies in the mapped file.
#pragma once

#include "object/object.h"

enum debug_section {
    DEBUG_INFO,
    DEBUG_ABBREV,
    DEBUG_STR,
    DEBUG_STR_OFFSETS,
    DEBUG_LINE,
    DEBUG_LINE_STR,
    DEBUG_ADDR,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_ARANGES,
    DEBUG_CU_INDEX,
    DEBUG_SECTION_COUNT,
};

struct debug_sections {
    struct str bytes[DEBUG_SECTION_COUNT];   // Empty where a section is absent.
    struct str copies[DEBUG_SECTION_COUNT];  // The memory behind those that are not in the file as they are.
};

// `is_split` chooses the sections whose names end in .dwo. Compressed ones are inflated side by side.
// Deinit is needed after a failure too.
bool debug_sections_init(struct debug_sections *sections, struct object *object, bool is_split, struct error *err);
void debug_sections_deinit(struct debug_sections *sections);
