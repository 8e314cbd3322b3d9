// store/update.h: changing a store while other processes add, read and prune, with no lock.
// A file appears by a rename, a part only after a sync, and never changes. A part is written before its links and
// removed before them. So whenever a process is killed, the worst that stays is a temporary file, a link to nothing, or
// a part that lacks a name until it is added again.
#pragma once

#include "base/string_pool.h"
#include "store/layout.h"
#include "store/part_file.h"

// The path of the file's best part that has every byte in place, unless that is worse than `rank`; or NULL.
const char *store_find_as_good(const char *store, struct source_name name, struct part_rank rank, struct arena *arena);

// A run of additions. It starts zeroed but for `store`.
struct store_update {
    const char *store;
    struct string_pool unsynced;  // Links and directories, which are synced together at the end.
};

// Stores `part` unless one as good is there, and removes those of the same file that are worse or damaged.
// Sets `*kept` to the path of the one that stays, and `*is_new` to whether that was written now.
bool store_put_part(struct store_update *update, struct source_name name, struct str part, struct arena *arena,
                    const char **kept, bool *is_new, struct error *err);
// Makes `key` lead to the file's parts. `text` is the key as people spell it. A link that is there is left alone.
bool store_put_link(struct store_update *update, enum link_kind kind, struct str key, struct source_name name,
                    struct str text, struct error *err);
// Waits until all that was put is on the disk, and empties `update`. Call it after a failure too.
bool store_sync(struct store_update *update, struct error *err);

// Removes links that lead nowhere, temporary files that nobody has written to for a day, and empty directories.
void store_sweep(const char *store);
