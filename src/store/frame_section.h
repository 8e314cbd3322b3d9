// store/frame_section.h: a frame table as the blocks of a part.
// A block is a run of rows, with all the scopes that they need. It is a list of steps that enter and select scopes
// and emit rows. Lines count from a function's start line, and the file is the function's own unless a step says
// otherwise. So each inlined copy of a function is spelled alike, which is what the compressor feeds on.
#pragma once

#include "store/catalog.h"

// A step is one number: a code in its low bits, and above them an argument.
// A row is the only even step, so that its argument, the change of line, has one more bit.
enum frame_step {
    STEP_ROW = 0,     // Followed by the column.
    STEP_SELECT = 1,  // The argument is the change of scope number.
    STEP_ENTER = 3,   // The argument is the change of line. Followed by the column and the function.
    STEP_FILE = 5,    // The argument is 0 for the function's own file, else one more than a file's number.
    STEP_BLANK = 7,   // The argument is 0 for a gap between rows, else one more than the column of a row at line 0.
};

enum { ROW_BITS = 1, STEP_BITS = 3 };

void frame_section_write(const struct frame_table *frames, const struct catalog *catalog, struct section_writer *out);

// Fills an empty table with the rows that meet `wanted`, finished. It stays empty if the part is damaged.
void frame_section_read(struct part_file *file, struct spans wanted, struct frame_table *out);
