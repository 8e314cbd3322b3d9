// store/part_codec.h: a whole part, from what a file says to bytes, and the check of all those bytes.
#pragma once

#include "store/branch_section.h"
#include "store/frame_section.h"
#include "store/symbol_section.h"

struct part_contents {
    struct part_header header;  // part_encode() works out `described_bytes`.
    struct frame_table frames;  // Finished.
    function_symbol_list symbols;
    branch_list branches;
};

// Appends the part. The bytes depend only on the frames that each address has, not on how the table numbers them.
bool part_encode(const struct part_contents *contents, struct buffer *out, struct error *err);

// Reads all that the part holds.
bool part_verify(struct part_file *file, struct error *err);
