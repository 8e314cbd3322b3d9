// store/branch_section.h: the calls and jumps of a binary as the blocks of a part.
// They are what is left of its instructions, and let a stored build be tested by the same evidence as a file.
#pragma once

#include "object/branch.h"
#include "store/part_writer.h"

// `branches` are sorted by their ends, no two of which are equal.
void branch_section_write(const branch_list *branches, struct section_writer *out);

// As object_read_branches(). It stops at damage.
void branch_section_read(struct part_file *file, uint64_t first, uint64_t last, branch_list *out);
