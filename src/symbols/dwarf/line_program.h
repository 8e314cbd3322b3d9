// symbols/dwarf/line_program.h: source positions of wanted addresses (DWARF 5, section 6.2).
// A unit's line table is a program for a small machine, which emits rows in sequences of rising addresses.
// This is the one piece of DWARF that psym decodes itself: libdwarf allocates for every row, and few are wanted.
#pragma once

#include "base/cursor.h"
#include "symbols/frame_table.h"

struct line_query {
    struct cursor program;  // At the start of the unit's table in .debug_line.
    struct spans wanted;
    struct spans code;  // A sequence that starts elsewhere is of a discarded function.
    // Where sequences overlap, the first wins that does not begin above the line given here for its start.
    const struct hash_map *line_by_address;
};

// Zeroed at first.
struct line_rows {
    span_list spans;                        // Flat. A span's value is an index into `positions`.
    VEC(struct source_position) positions;  // `file` is a number in the unit's line table.
    uint16_t version;
};

// False if the table is damaged.
bool line_program_run(const struct line_query *query, struct line_rows *out);
void line_rows_deinit(struct line_rows *rows);
