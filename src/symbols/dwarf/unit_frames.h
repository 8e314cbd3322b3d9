// symbols/dwarf/unit_frames.h: joins a unit's scopes, lines and file names into rows.
#pragma once

#include "symbols/dwarf/unit.h"
#include "symbols/frame_table.h"

// Fills an empty table, which borrows names from the files' sections. The lines are those of `unit`.
// The scopes are those of `contents`: its split unit, or else `unit` again. Check both for failure afterwards.
void unit_read_frames(struct unit *unit, struct unit *contents, struct spans wanted, struct frame_table *out);
