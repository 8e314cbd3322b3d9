// symbols/debug_map.h: frames for a Mach-O binary whose DWARF stayed in its object files.
// Apple's linkers copy no DWARF. They list each .o file in the symbol table, and where its functions came to lie.
// A .o file is used only if its time, where the linker recorded one, and its functions' sizes are as listed.
#pragma once

#include "object/object.h"
#include "symbols/companion.h"
#include "symbols/frame_table.h"

bool debug_map_is_present(const struct object *object);

// Appends rows that lie within `wanted`, and leaves the table to be finished. Each .o file that holds a wanted address
// is read in a worker. One that is missing, stale or damaged is noted in the table.
void debug_map_read_frames(const struct object *object, const struct companion_finder *finder, struct spans wanted,
                           struct frame_table *out);
