// symbols/dwarf/unit_index.h: which unit holds an address.
// .debug_aranges says so cheaply, but Clang does not write it, and a binary may mix compilers. So the units that
// it omits are asked themselves, once an address needs it. Where several claim an address, the first unit wins:
// that is the copy of an inline function that the linker kept.
#pragma once

#include "symbols/dwarf/unit.h"
#include "symbols/frame_table.h"

// Zeroed at first.
struct unit_index {
    span_list owners;  // Flat. A span's value is its unit's offset.
    bool has_omitted;
    struct hash_map listed_units;
};

// Reads .debug_aranges, in a worker. It needs no bytes of .debug_info.
void unit_index_list(struct unit_index *index, struct dwarf_file *file);
// Extends the index, in workers, as far as `wanted` needs. What cannot be read is noted in `notes`.
void unit_index_cover(struct unit_index *index, struct dwarf_file *file, struct spans wanted,
                      struct frame_table *notes);
void unit_index_deinit(struct unit_index *index);
