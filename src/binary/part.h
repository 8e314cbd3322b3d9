// binary/part.h: one file's share of what is known about a build, whether it is read from the file or the store.
// A stripped program and its debug file are two parts of one build, and binary/binary.h joins them.
// All addresses are the part's own link-time addresses. A stored part gives exactly the answers that its file gave.
#pragma once

#include "object/branch.h"
#include "symbols/companion.h"
#include "symbols/frame_table.h"
#include "symbols/symbol_table.h"

struct part {
    struct identity identity;
    const char *origin;  // For people: the file's path, or the stored part's.
    struct str name;     // The base name of the file.
    bool is_stored;
    // Some lines were out of reach when it was stored, as when a .dwo was missing. A file may do better.
    bool is_incomplete;
    const struct part_source *source;
};

// What stands behind a part. Nothing is read until it is asked for.
struct part_source {
    // NULL if no symbol covers `address`. The result lives as long as the part.
    const struct function_symbol *(*function_at)(struct part *part, uint64_t address);
    // As object_read_branches().
    void (*read_branches)(struct part *part, uint64_t first, uint64_t last, branch_list *out);
    // Fills an empty table with rows that cover what is known within `wanted`, and finishes it.
    // The table does not borrow from the part. Only a part without code may be asked for its calls.
    void (*read_frames)(struct part *part, struct spans wanted, struct frame_table *out);
    // The CRC-32 of the whole file, as a .gnu_debuglink states it. False if it is not known.
    bool (*file_crc)(struct part *part, uint32_t *out);
    // False if some answer so far cannot be believed: the file changed under psym, or a checksum failed.
    bool (*check)(struct part *part, struct error *err);
    // Frees what read_frames() keeps for its next call, which may be large.
    void (*rest)(struct part *part);
    void (*close)(struct part *part);
};

// Takes over `object`. `finder` must outlive the part.
struct part *file_part_open(struct object *object, const struct companion_finder *finder);
// The whole symbol table behind a part that file_part_open() made, for the store to copy.
struct symbol_table *file_part_symbols(struct part *part);
