// ingest/add.h: `psym store add`. It lists the binaries, has each turned into a part, and puts the parts in the store.
#pragma once

#include "search/search.h"

struct add_outcome {
    size_t added_count, present_count;  // Binaries that were stored now, and that had been stored before.
    size_t skipped_count;               // Other files.
    uint64_t added_bytes;
    str_list warnings;  // From the search.
    // Each of these holds a line for people about each binary.
    str_list refusals;       // It was not stored.
    str_list without_lines;  // The store has no source lines for it, not even from an earlier run.
    str_list incomplete;     // The store lacks some of its lines.
    bool is_failure;         // A binary that the user named was refused, or files were named and none was a binary.
    struct arena arena;
};

// Fills a zeroed `outcome`. Companions and debug files are sought among `paths`, and where `options` say.
// Fails if a path cannot be read, and then stores nothing; or if the store cannot be written, and then keeps what was
// stored so far.
bool ingest_add(const str_list *paths, const struct search_options *options, struct add_outcome *outcome,
                struct error *err);
void add_outcome_deinit(struct add_outcome *outcome);
