// ingest/sources.h: which binaries `psym store add` has to store, and under which names.
#pragma once

#include "base/string_pool.h"
#include "search/search.h"

// One file, however many paths lead to it.
struct source_file {
    const char *path;
    str_list names;
    struct str own_name;  // The lowest of those that are no symlink's.
    bool is_given;        // The user named it, and not just a directory above it.
    uint64_t size;
    size_t slice_count;  // 0 if there is nothing to store.
    bool lacks_dwarf;
};

struct sources {
    VEC(struct source_file) files;
    str_list refusals;  // For people: why a binary, or a file that the user named, cannot be stored.
    bool is_given_binary_refused;
    size_t skipped_count;  // Files that are no binaries, or only companions.
    str_list places;       // The directories and the skipped files that the user named: companions may be there.

    struct string_pool by_inode;
    struct arena arena;
};

// Lists the binaries at and below `paths`. Fails if one of those cannot be read. Call sources_deinit() either way.
bool sources_init(struct sources *sources, const str_list *paths, struct error *err);
// Adds the debug files that `search` finds for the binaries that have no DWARF.
void sources_add_debug_files(struct sources *sources, struct search *search);
void sources_deinit(struct sources *sources);

static inline enum object_trust source_trust(const struct source_file *file) {
    return file->is_given ? OBJECT_GIVEN : OBJECT_FOUND;
}
