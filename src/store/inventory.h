// store/inventory.h: all that a store holds, entry by entry, as of one pass over its directories.
// What another process removes during the pass is left out.
#pragma once

#include <time.h>

#include "store/part_file.h"

struct inventory_part {
    struct str path;
    struct str problem;        // Why it cannot be opened, or else why it lacks some lines. May be empty.
    bool is_readable;          // If not, `identity` is blank.
    struct identity identity;  // Without its segments and its text.
    uint64_t size;
    struct timespec added;
};

struct inventory_entry {
    struct str directory;
    struct str id;   // As people write it: hex digits, or a Go build ID.
    str_list names;  // Sorted.
    VEC(struct inventory_part) parts;
    uint64_t size;
    struct timespec added;  // When its latest part was.
};

struct inventory {
    VEC(struct inventory_entry) entries;  // By the names of their directories. Each has a part.
    str_list damaged_links;
    struct arena arena;
};

static inline int compare_times(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? COMPARE(a.tv_sec, b.tv_sec) : COMPARE(a.tv_nsec, b.tv_nsec);
}

// A store that does not exist is empty. One that cannot be read is an error. Call inventory_deinit() either way.
bool inventory_init(struct inventory *inventory, const char *store, struct error *err);
void inventory_deinit(struct inventory *inventory);

// The entry that holds a part, or NULL.
const struct inventory_entry *inventory_entry_of(const struct inventory *inventory, struct str part_path);
