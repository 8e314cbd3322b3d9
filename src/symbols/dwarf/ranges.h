// symbols/dwarf/ranges.h: the addresses that an entry covers (DWARF 5, section 2.17).
#pragma once

#include "symbols/dwarf/unit.h"

static inline bool entry_has_code(struct entry entry) {
    return entry_has(entry, FIELD_HIGH_PC) || entry_has(entry, FIELD_RANGES);
}

// Appends the entry's ranges, in any order and with the value 0, except those of discarded code.
void entry_read_ranges(struct unit *unit, struct entry entry, span_list *out);

// A linker that drops a function leaves its DWARF behind, at 0, 1 or -1. There it may cover code that stayed.
static inline bool is_discarded(const struct object *object, uint64_t start) {
    return !spans_find(spans_of(&object->code), start);
}
