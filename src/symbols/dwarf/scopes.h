// symbols/dwarf/scopes.h: the functions and inlined calls of a unit that hold wanted addresses
// (DWARF 5, section 3.3). It descends only into what holds one, and stops when all are found.
#pragma once

#include "symbols/dwarf/unit.h"
#include "symbols/frame_table.h"

// Zeroed at first.
struct unit_scopes {
    span_list innermost;  // Flat. A span's value is a scope's index in the table.
    // The first line of the function that starts at an address. Where the linker has folded functions,
    // it tells which of their line sequences goes with the scope.
    struct hash_map line_by_address;
};

// Adds scopes to `table`, and the calls if it wants them. A scope's `call.file` is still a number in the unit's line
// table.
void unit_read_scopes(struct unit *unit, struct spans wanted, struct frame_table *table, struct unit_scopes *out);
void unit_scopes_deinit(struct unit_scopes *scopes);
