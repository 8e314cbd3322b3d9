// store/removal.h: taking entries out of a store, by ID or by limits. An entry goes whole, with all its parts.
// Only files with names that psym makes are removed.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define NO_LIMIT UINT64_MAX

struct prune_limits {
    uint64_t seconds;  // Entries that were added at least this long ago go.
    uint64_t bytes;    // Then the oldest go, until the rest take no more than this.
};

struct removal {
    const char *store;
    bool is_dry_run;
    struct buffer log;  // A line for each entry that went, or would go.
    str_list warnings;
    size_t removed_count, kept_count;
    uint64_t removed_bytes, kept_bytes;
    struct arena arena;
};

// IDs are as store_find_by_id_text() takes them. Nothing is removed unless all of them are in the store.
bool removal_by_id(struct removal *removal, const str_list *ids, struct error *err);
// Nothing is removed if `keep` holds a word that is no ID.
bool removal_by_limits(struct removal *removal, struct prune_limits limits, const str_list *keep, struct error *err);
void removal_deinit(struct removal *removal);
