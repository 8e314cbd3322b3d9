// symbols/dwarf/dwarf.h: frames from the DWARF of one object.
// Only the units that hold a wanted address are read, each in a worker. What is said about an address does not
// depend on which others are wanted, nor on the number of workers.
#pragma once

#include "object/object.h"
#include "symbols/companion.h"
#include "symbols/frame_table.h"

struct dwarf;

// Reads nothing yet. `object` and `finder` must outlive the result.
struct dwarf *dwarf_reader_open(struct object *object, const struct companion_finder *finder);
// Safe on NULL.
void dwarf_reader_close(struct dwarf *dwarf);

// Adds rows that lie within `wanted` to an empty table, and finishes it. Sections are inflated and units indexed
// on the first call, and kept for the next. What cannot be read is left out, and noted in the table.
void dwarf_read_frames(struct dwarf *dwarf, struct spans wanted, struct frame_table *out);
