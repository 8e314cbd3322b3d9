// placement/reading.h: one way to turn the addresses that a profile records into a binary's link-time addresses.
#pragma once

#include "object/identity.h"

enum { SMALLEST_PAGE = 4096 };

enum reading_kind {
    READING_RUN_TIME,     // The mapping gives a file offset, and the segment that holds it a link-time address.
    READING_LINK,         // The addresses are link-time addresses already.
    READING_FILE_OFFSET,  // They are offsets in the file.
    READING_SEGMENT,      // The mapping is known to be a code segment by its length, or by a comment.
    READING_ANCHOR,       // They count from a kernel's anchor symbol.
    READING_SLIDE,        // They are run-time addresses, and the load address was found from the call sites.
    READING_NEIGHBOUR,    // They are run-time addresses, and another mapping of the file gives the load address.
};

struct reading {
    enum reading_kind kind;
    uint64_t delta;        // Added to the address, modulo 2^64.
    uint64_t first, last;  // It holds only for these recorded addresses.
};

// False if the address does not come to lie in the binary's code.
bool reading_apply(const struct reading *reading, const struct identity *binary, uint64_t address, uint64_t *link);

// A segment as mappings see it. A debug-only ELF file has lost its offsets, so they are inferred from its addresses.
struct file_range {
    uint64_t start, end;
};
struct file_range segment_in_file(const struct identity *binary, size_t index);
bool knows_file_offsets(const struct identity *binary);
