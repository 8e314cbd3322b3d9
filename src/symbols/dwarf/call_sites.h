// symbols/dwarf/call_sites.h: the return addresses that a unit states (DWARF 5, section 3.4).
// GCC and Clang state most calls of optimized code, and leave out some that go through a pointer.
#pragma once

#include "symbols/dwarf/unit.h"
#include "symbols/frame_table.h"

// Adds a row without scope or position for the last byte of each stated call that has it in `wanted`.
// Functions that are nested in types or in other functions are passed over. Check `unit` for failure afterwards.
void unit_read_call_sites(struct unit *unit, struct spans wanted, struct frame_table *out);
