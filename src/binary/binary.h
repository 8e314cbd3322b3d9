// binary/binary.h: one build, joined from the file that ran and the file that describes it best.
// The stages see a binary only through its identity and the questions below, since a stored one has no bytes.
// Addresses are the link-time addresses of the file that ran.
#pragma once

#include "binary/part.h"

struct binary {
    struct part *image;  // The file that ran, or else a debug-only file.
    struct part *debug;  // `image` again if nothing describes it better.
    uint64_t shift;      // Added to an address to get that of `debug`, which may be from before prelinking.
    size_t number;       // Counts the binaries of a run from 0.
};

// Whether two parts that claim one build really have the same code, as far as they can tell.
// Build IDs alone do not show that: linkers have repeated them.
bool parts_have_same_code(struct part *a, struct part *b);
// Orders parts by how much they say about an address.
int part_richness(const struct part *part);

// The parts must have the same code, and outlive the binary.
struct binary binary_join(struct part *image, struct part *debug);

static inline const struct identity *binary_identity(const struct binary *binary) {
    return &binary->image->identity;
}

// Whether every function has a symbol.
bool binary_has_all_symbols(const struct binary *binary);
// False if no symbol covers `address`. The names live as long as the binary's parts.
bool binary_function_at(const struct binary *binary, uint64_t address, struct function_symbol *out);
// Whether the binary can say where its calls are.
bool binary_knows_branches(const struct binary *binary);
// Replaces `out` by the branches whose end is in [first, last].
void binary_read_branches(const struct binary *binary, uint64_t first, uint64_t last, branch_list *out);
// Whether it is a debug-only file of a machine whose calls psym could otherwise read.
bool binary_states_calls_only(const struct binary *binary);
// For such a file: the last byte of each call that its DWARF states within `code`, as a flat list for the caller to
// free. GCC and Clang state most calls of optimized code. It takes as long as binary_read_frames().
span_list binary_read_stated_calls(const struct binary *binary, struct spans code);

struct frame {
    uint32_t name;  // A string number of the table that the frame was read from.
    uint32_t start_line;
    struct source_position position;
};

typedef VEC(struct frame) frame_list;

// Fills an empty table for binary_frames_at(). Each of the flat spans is one address.
void binary_read_frames(const struct binary *binary, struct spans addresses, struct frame_table *out);
// Appends the frames of an address, innermost first: none unless its function has a name. With an empty table
// that is at most the symbol. Adds symbols' names to the table's strings, and returns whether the code is folded.
bool binary_frames_at(const struct binary *binary, struct frame_table *table, uint64_t address, frame_list *out);
