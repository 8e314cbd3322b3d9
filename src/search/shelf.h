// search/shelf.h: the parts that have been opened. Each file is opened once, and failures are remembered too.
#pragma once

#include "binary/part.h"

typedef VEC(struct part *) part_list;

enum shelf_kind {
    SHELF_FOUND,   // A file that may be a binary.
    SHELF_GIVEN,   // The same, but it may be a symbol map too.
    SHELF_STORED,  // A part in the store.
};

struct shelf_entry {
    part_list parts;     // One for each slice. None if the file is missing, damaged or no binary.
    struct str damage;   // Why a binary could not be read.
    struct str absence;  // Why there is no binary.
};

// Zeroed at first, but for the first two.
struct shelf {
    const struct companion_finder *finder;
    bool verbose;
    struct string_pool keys;  // A key's number leads to its entry.
    VEC(struct shelf_entry *) by_key;
    VEC(struct shelf_entry *) entries;
    struct string_pool warnings;
    struct buffer kernel_symbols;
    struct arena arena;
};

// The result lives as long as the shelf.
const struct shelf_entry *shelf_open(struct shelf *shelf, const char *path, enum shelf_kind kind);
// /proc/kallsyms as a part with `build_id`, if that is the running kernel's. Else NULL.
struct part *shelf_open_running_kernel(struct shelf *shelf, struct str build_id);
// As search_discard_damaged().
bool shelf_discard_damaged(struct shelf *shelf);
void shelf_deinit(struct shelf *shelf);
