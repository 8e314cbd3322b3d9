// symbols/dwarf/sections.h: the bytes of the debug sections that lookups need, inflated and relocated.
// A section that needs neither is used where it lies in the mapped file.
#pragma once

#include "base/inflation.h"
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
    struct inflation *inflation;             // Set while .debug_info is still arriving.
};

// `is_split` chooses the sections whose names end in .dwo. Compressed ones are inflated side by side.
// Deinit is needed after a failure too.
bool debug_sections_init(struct debug_sections *sections, struct object *object, bool is_split, struct error *err);
// The same, but a large .debug_info goes on inflating in a thread, so that its first units can be read meanwhile.
// Its bytes have their full size at once. Use only those that have arrived until debug_sections_finish().
bool debug_sections_begin(struct debug_sections *sections, struct object *object, struct error *err);
bool debug_sections_finish(struct debug_sections *sections, struct error *err);
void debug_sections_deinit(struct debug_sections *sections);
